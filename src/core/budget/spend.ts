import type { Usage } from "../../contract/runs.ts";
import type { FleetAnswer } from "../fleet/messages.ts";
import type { Charge } from "./bounds.ts";
import type { HoldAnswer } from "./holds.ts";

// The one way to spend money: hold the worst case, do the work, settle what it cost. Money is in nano-dollars.

/** The most that something can cost: a fixed part, and a part for each unit of output. */
export interface WorstCase {
  fixedNanos: number;
  output?: {
    nanosPerUnit: number;
    maxUnits: number;
    /** Lets `Fleet` lower the units this far to fit a cap. */
    minUnits?: number;
  };
}

export interface Quote extends WorstCase {
  /** Of the hold. Asking again under the same id never holds twice. */
  id: string;
  /** What is bought, as the ledger names it: a model, or anything else with a price. */
  item: string;
  /** The tokens of the worst case, if it is priced by them. */
  usage?: Usage;
  /** The revision of the settings that it was priced under. */
  settingsRevision: number;
  /** It is the agent's fallback model, which may go on from a cap to its ceiling. */
  isFallback?: boolean;
}

export type GrantedHold = Extract<HoldAnswer, { kind: "granted" }>;

export interface Receipt extends Pick<Quote, "id" | "item"> {
  charge: Charge;
  /** The day and the time of its hold. */
  day: string;
  heldAt: number;
}

export interface Purchase<Settled extends Receipt = Receipt> {
  quote: Quote;
  /** After a cap has refused: a lower quote, if there is one. */
  requote?(): Promise<Quote | undefined>;
  /** Called only under a granted hold. Gives nothing if the outcome will be reported later, and settled then. */
  work(grant: GrantedHold): Promise<Settled | undefined>;
}

/** Whose accounts pay. It also makes sure that a hold is settled if the process dies during the work. */
export interface Wallet<Settled extends Receipt = Receipt> {
  hold(quote: Quote): Promise<FleetAnswer>;
  settle(receipt: Settled): void | Promise<void>;
}

/** Anything but `granted` means that no work was done. */
export async function spend<Settled extends Receipt>(
  wallet: Wallet<Settled>,
  purchase: Purchase<Settled>,
): Promise<FleetAnswer> {
  let answer = await wallet.hold(purchase.quote);
  const lower = answer.kind === "refused" && (await purchase.requote?.());
  if (lower) answer = await wallet.hold(lower);
  if (answer.kind !== "granted") return answer;

  const receipt = await purchase.work(answer);
  if (receipt) await wallet.settle(receipt);
  return answer;
}

/** A worst case in the terms of a hold, which were named for model calls. */
export const amountsOf = ({ fixedNanos, output }: WorstCase) => ({
  inputNanos: fixedNanos,
  nanosPerOutputToken: output?.nanosPerUnit ?? 0,
  maxOutputTokens: output?.maxUnits ?? 0,
});
