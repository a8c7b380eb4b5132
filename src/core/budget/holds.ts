import type { CapAction } from "../../contract/money.ts";

/** An agent's caps, in dollars. Null is no cap. */
export interface Caps {
  per_run_usd: number | null;
  daily_usd: number | null;
  monthly_usd: number | null;
  per_session_daily_usd: number | null;
  daily_action: CapAction;
  monthly_action: CapAction;
  ceiling_multiple: number;
  warn_at: number[];
}

/** A run that pays for a call: the one that makes it, or one above. */
export interface Payer {
  run: string;
  agent: string;
  session: string | null;
}

/** One call's worst case, to be held. Money is in nano-dollars. */
export interface HoldItem {
  id: string;
  /** Rises with each request for this id, so that a late duplicate cannot disturb a hold whose call has been sent. */
  serial: number;
  /** The calling run first. With none, only the fleet pays. */
  payers: Payer[];
  /** A cap that it shares with all the runs that one outside event has set off. */
  chain?: { id: string; capUsd: number };
  /** Lifts the calling agent's daily and monthly caps. */
  critical: boolean;
  /** The call is to the fallback model, which may go on to the ceiling. */
  fallback: boolean;
  inputNanos: number;
  nanosPerOutputToken: number;
  maxOutputTokens: number;
}

/** Granted whole or not at all. */
export interface HoldRequest {
  /** The run to wake when its turn comes. */
  run: string;
  asks: [HoldItem, ...HoldItem[]];
  /** Lets a single call's output limit be lowered this far, to fit what is left of a cap. */
  minOutputTokens?: number;
}

export type CapName = "per_run" | "daily" | "monthly" | "session_daily" | "per_chain" | "fleet_daily" | "fleet_monthly";

/** An account, with the limit in force on it for one call. */
export interface AccountLimit {
  key: string;
  name: CapName;
  agent: string | null;
  cap: number | null;
  limit: number | null;
  action: CapAction;
  warnAt: number[];
  resetsAt: number | null;
}

/** Why a request does not fit. */
export interface Shortfall {
  account: AccountLimit;
  spent: number;
  needed: number;
  /** How many of the request's asks would have fitted, counting from the first. */
  fitting: number;
}

export type HoldAnswer =
  /** `outputTokens` and `nanos` are the first ask's; the charge belongs to `day`. */
  | { kind: "granted"; outputTokens: number; nanos: number; day: string }
  /** Only other calls' holds are in the way. */
  | { kind: "wait" }
  | { kind: "refused"; shortfall: Shortfall }
  /** The hold was closed, or taken over, before this ask arrived. */
  | { kind: "closed" };

export interface HoldClose {
  id: string;
  nanos: number;
}

export const heldFor = (
  ask: Pick<HoldItem, "inputNanos" | "nanosPerOutputToken" | "maxOutputTokens">,
  outputTokens = ask.maxOutputTokens,
): number => ask.inputNanos + Math.ceil(outputTokens * ask.nanosPerOutputToken);

/** Accounts that pay for a call beside those of its run and the runs above it. */
export type ExtraPayers = Pick<HoldItem, "payers" | "chain">;
