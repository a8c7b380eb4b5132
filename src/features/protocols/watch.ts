import type { RunEvent } from "../../contract/events.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Run, Waiting } from "../../contract/runs.ts";
import { agentOf, inOneSession, KEEP_ALIVE_MS, type Platform } from "../../core/index.ts";
import type { Exchange } from "./exchange.ts";

/** A run's events say nothing of the runs that it waits for, so those are looked at: less and less often, and so many. */
const OTHERS = { firstMs: 250, slowestMs: 4000, atMost: 10 };

/** Why a caller stops waiting for a run that has not ended. */
export interface Stall extends ErrorObject {
  code: "approval_required" | "budget_exceeded" | "agent_paused" | "still_running";
  details: { run_id: string; approval_ids?: string[] };
}

export type Moment = RunEvent | { event: "idle"; data?: undefined } | { event: "stalled"; data: Stall };

export interface Patience {
  /** The caller streams, so only silence counts against its time. */
  streams?: boolean;
  /** It goes on waiting while a person decides. */
  waitsForPeople?: boolean;
}

/** A run's events, until `run.ended` or a stall: it waits for something that may take days, or time is up. */
export async function* watch(platform: Platform, exchange: Exchange, patience: Patience = {}): AsyncGenerator<Moment> {
  const { agent, id } = exchange;
  const read = inOneSession(() => agentOf(platform, agent).openEvents(id));
  const pending = new Set<string>();
  let waiting: Waiting | undefined;
  let isQueued = true;
  let lookMs = OTHERS.firstMs;
  let since = Date.now();
  let { page } = exchange;

  for (;;) {
    for (const event of page.events) {
      if (event.event === "approval.requested") pending.add(event.data.id);
      if (event.event === "approval.decided") pending.delete(event.data.id);
      if (event.event === "run.waiting") waiting = event.data;
      if (event.event === "run.resumed" || event.event === "run.started") waiting = undefined;
      if (event.event === "run.started") isQueued = false;
      if (patience.streams) since = Date.now();
      yield event;
    }
    if (page.ended) return;

    const approvals = [...pending];
    const stall = waiting && stallOf(id, waiting, patience.waitsForPeople ? [] : approvals);
    const dependsOnOthers = isQueued ? exchange.session !== undefined : waiting?.reason === "children";
    const looks = dependsOnOthers && !patience.waitsForPeople;
    const after = page.next;
    // A replay passes waits that are long over, so a stall counts only if nothing follows it.
    const waitMs = stall ? 0 : looks ? lookMs : KEEP_ALIVE_MS;
    page = await read({ after, waitMs });

    const isIdle = page.next === after;
    const isLate = !page.ended && Date.now() - since >= LIMITS.waitS * 1000;
    const reason =
      (isIdle && (stall ?? (looks && (await stallOfOthers(platform, exchange))))) ||
      (isLate && (approvals.length > 0 ? needsApproval(id, approvals) : stillRunning(id)));
    if (reason) return yield { event: "stalled", data: reason };
    if (looks) lookMs = Math.min(2 * lookMs, OTHERS.slowestMs);
    if (isIdle) yield { event: "idle" };
  }
}

type Outcome = { run: Run; stall?: undefined } | { run?: undefined; stall: Stall };

/** For a caller that has no use for the events on the way. */
export async function outcomeOf(
  moments: AsyncIterable<Moment>,
  onMoment?: (moment: Moment) => unknown,
): Promise<Outcome> {
  for await (const moment of moments) {
    if (moment.event === "run.ended") return { run: moment.data };
    if (moment.event === "stalled") return { stall: moment.data };
    await onMoment?.(moment);
  }
  throw new Error("A run's events ended without run.ended.");
}

/** Why a run that has ended did not succeed. */
export function failureOfRun({ id, status, error }: Run): ErrorObject {
  const { code, message } = error ?? { code: status, message: `The run ended as ${status}.` };
  return { code, message, details: { run_id: id } };
}

function stallOf(id: string, { reason, message }: Waiting, approvals: string[]): Stall | undefined {
  if (approvals.length > 0) return needsApproval(id, approvals);
  if (reason === "budget") return stalled(id, "budget_exceeded", message);
  return reason === "paused" ? stalled(id, "agent_paused", message) : undefined;
}

/** Looks at the run that has its session, which is itself once it has begun, and at the runs below that. */
async function stallOfOthers(platform: Platform, { agent, id, session }: Exchange): Promise<Stall | undefined> {
  const first = session && (await agentOf(platform, agent).readSession(session, { limit: 1 })).active_run_id;
  const runs = [{ agent, id: first || id }];
  for (const next of runs) {
    // A child that is not made yet, or has been erased, waits for nothing.
    const run = await agentOf(platform, next.agent)
      .getRun(next.id, { waitS: 0 })
      .catch(() => undefined);
    // The child may be another agent's, which the caller's token may not see, so nothing of it is named.
    if (run?.waiting?.reason === "approval")
      return stalled(
        id,
        "approval_required",
        "This waits for another run, which needs an approval. Decide it in the dashboard.",
      );
    if (run?.waiting?.reason === "budget")
      return stalled(id, "budget_exceeded", "This waits for another run, which needs a cap to reset or be raised.");
    const unfinished = run?.children.filter(({ status }) => status === "running") ?? [];
    runs.push(...unfinished.slice(0, OTHERS.atMost + 1 - runs.length));
  }
  return undefined;
}

function needsApproval(id: string, approval_ids: string[]): Stall {
  const why = `This needs a person's approval. Decide it in the dashboard, or with POST /v1/approvals/${approval_ids[0]}.`;
  return { ...stalled(id, "approval_required", why), details: { run_id: id, approval_ids } };
}

export const stillRunning = (id: string): Stall => stalled(id, "still_running", "The run has not ended yet.");

const stalled = (id: string, code: Stall["code"], why: string): Stall => ({
  code,
  message: `${why} The run goes on, so do not send this again: GET /v1/runs/${id} will have its answer.`,
  details: { run_id: id },
});
