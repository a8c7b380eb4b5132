import type { NewAlert } from "../../contract/alerts.ts";
import type { Failure } from "../../contract/errors.ts";
import { isoTime } from "../../storage/paging.ts";
import type { AccountLimit, CapName, Shortfall } from "./holds.ts";
import { formatNanos, toDollars } from "./money.ts";
import type { OpenHold } from "./schema.ts";

const CAPS: Record<CapName, { title: string; setting: string }> = {
  per_run: { title: "cap for one run", setting: "`budget.per_run_usd` in its agent.yaml" },
  daily: { title: "daily cap", setting: "`budget.daily_usd` in its agent.yaml" },
  monthly: { title: "monthly cap", setting: "`budget.monthly_usd` in its agent.yaml" },
  session_daily: { title: "daily cap for one session", setting: "`budget.per_session_daily_usd` in its agent.yaml" },
  per_chain: { title: "cap for one chain", setting: "`per_chain_usd` of the team, for its next chains" },
  fleet_daily: { title: "daily cap", setting: "`budget.daily_usd` in the settings" },
  fleet_monthly: { title: "monthly cap", setting: "`budget.monthly_usd` in the settings" },
};

function describe({ name, agent, cap, limit }: AccountLimit): string {
  const ceiling = limit !== null && limit !== cap ? ` (ceiling ${formatNanos(limit)})` : "";
  const owner = name === "per_chain" ? "a team" : agent === null ? "the fleet" : `agent ${agent}`;
  return `${CAPS[name].title} of ${formatNanos(cap ?? 0)}${ceiling} of ${owner}`;
}

function figuresOf({ name, agent, cap, limit, resetsAt }: AccountLimit, spent: number) {
  return {
    cap: name,
    agent,
    cap_usd: toDollars(cap ?? 0),
    limit_usd: toDollars(limit ?? cap ?? 0),
    spent_usd: toDollars(spent),
    resets_at: resetsAt === null ? null : isoTime(resetsAt),
  };
}

/** Says which cap, what was spent, what was needed, and when it resets. `batch` names what a batch is made of. */
export function budgetFailure(
  { account, spent, needed, fitting }: Shortfall,
  batch?: { of: string; size: number },
): Failure {
  const need = batch
    ? `these ${batch.of} may cost ${formatNanos(needed)}; ${fitting} of the ${batch.size} would fit`
    : `the next call may cost ${formatNanos(needed)}`;
  const reset = account.resetsAt === null ? "" : `, or wait until it resets at ${isoTime(account.resetsAt)}`;
  return {
    code: "budget_exceeded",
    message: `Stopped by the ${describe(account)}: ${formatNanos(spent)} is spent and ${need}. Raise ${CAPS[account.name].setting}${reset}.`,
    details: { ...figuresOf(account, spent), needed_usd: toDollars(needed), ...(batch && { would_fit: fitting }) },
  };
}

/** One alert for each account and limit, however many runs it stops. */
export function exceededAlert(shortfall: Shortfall, runId: string): NewAlert {
  const { account, spent } = shortfall;
  return {
    id: `budget.exceeded/${account.key}/${account.limit}`,
    type: "budget.exceeded",
    agent: account.agent,
    run_id: runId,
    message: budgetFailure(shortfall).message,
    data: figuresOf(account, spent),
  };
}

/** The shares of its cap that an account has reached and that someone should be told of; 1 is going on past the cap. */
export function thresholdsOf({ cap, warnAt, action }: AccountLimit, spent: number): number[] {
  const shares = action === "alert" ? [...warnAt, 1] : warnAt;
  return cap === null ? [] : shares.filter((share) => spent >= Math.round(share * cap));
}

export function thresholdAlert(account: AccountLimit, share: number, spent: number): NewAlert {
  const passed = share >= 1 && account.action === "alert";
  return {
    id: passed ? `budget.exceeded/${account.key}/${account.cap}` : `budget.warning/${account.key}/${share}`,
    type: passed ? "budget.exceeded" : "budget.warning",
    agent: account.agent,
    run_id: null,
    message: `${formatNanos(spent)} is spent, which reaches ${Math.round(share * 100)}% of the ${describe(account)}.`,
    data: { ...figuresOf(account, spent), threshold: share },
  };
}

export function breachAlert(id: string, hold: OpenHold, nanos: number): NewAlert {
  const message = `The provider billed ${formatNanos(nanos)} for a call whose worst case was ${formatNanos(hold.nanos)}. It is recorded in full. Check that the provider keeps to the output limit.`;
  return holdAlert(id, hold, nanos, message);
}

export function abandonedAlert(id: string, hold: OpenHold): NewAlert {
  const message = `A hold of ${formatNanos(hold.nanos)} was never closed by its agent, so it was charged in full. The ledger has no row for it.`;
  return holdAlert(id, hold, hold.nanos, message);
}

function holdAlert(id: string, { caller, nanos: held }: OpenHold, charged: number, message: string): NewAlert {
  const data = { call_id: id, held_usd: toDollars(held), cost_usd: toDollars(charged) };
  return {
    id: `budget.breached/${id}`,
    type: "budget.breached",
    agent: caller?.agent ?? null,
    run_id: caller?.run ?? null,
    message,
    data,
  };
}
