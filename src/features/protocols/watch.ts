import type { RunEvent } from "../../contract/events.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Run, Waiting } from "../../contract/runs.ts";
import { agentOf, KEEP_ALIVE_MS, overOneRpcSession, type Platform } from "../../core/index.ts";
import type { StartedRun } from "./start.ts";

/** A run's events do not cover the runs that it waits for, so up to `maxRuns` of those are polled, with backoff. */
const DEPENDENCY_POLL = { firstMs: 250, maxMs: 4000, maxRuns: 10 };

/** Why a caller stops waiting for a run that has not ended. */
export interface RunBlocker extends ErrorObject {
  code: "approval_required" | "budget_exceeded" | "agent_paused" | "still_running";
  details: { run_id: string; approval_ids?: string[] };
}

export type WatchEvent = RunEvent | { event: "idle"; data?: undefined } | { event: "blocked"; data: RunBlocker };

export interface WatchOptions {
  /** The caller streams, so the timeout restarts at each event. */
  streams?: boolean;
  /** Keep waiting while a person decides an approval. */
  waitsForApproval?: boolean;
}

/** Yields a run's events until `run.ended`, or until it is blocked: by a wait that may take days, or by the timeout. */
export async function* watch(
  platform: Platform,
  started: StartedRun,
  options: WatchOptions = {},
): AsyncGenerator<WatchEvent> {
  const { agent, id } = started;
  const read = overOneRpcSession(() => agentOf(platform, agent).openEvents(id));
  const pending = new Set<string>();
  let waiting: Waiting | undefined;
  let isQueued = true;
  let pollMs = DEPENDENCY_POLL.firstMs;
  let since = Date.now();
  let { page } = started;

  for (;;) {
    for (const event of page.events) {
      if (event.event === "approval.requested") pending.add(event.data.id);
      if (event.event === "approval.decided") pending.delete(event.data.id);
      if (event.event === "run.waiting") waiting = event.data;
      if (event.event === "run.resumed" || event.event === "run.started") waiting = undefined;
      if (event.event === "run.started") isQueued = false;
      if (options.streams) since = Date.now();
      yield event;
    }
    if (page.ended) return;

    const approvals = [...pending];
    const blocker = waiting && blockerOf(id, waiting, options.waitsForApproval ? [] : approvals);
    const dependsOnOthers = isQueued ? started.session !== undefined : waiting?.reason === "children";
    const polls = dependsOnOthers && !options.waitsForApproval;
    const after = page.next;
    // A replay includes waits that have ended, so a blocker counts only if no event follows it.
    const waitMs = blocker ? 0 : polls ? pollMs : KEEP_ALIVE_MS;
    page = await read({ after, waitMs });

    const isIdle = page.next === after;
    const isLate = !page.ended && Date.now() - since >= LIMITS.waitS * 1000;
    const reason =
      (isIdle && (blocker ?? (polls && (await blockerOfDependencies(platform, started))))) ||
      (isLate && (approvals.length > 0 ? needsApproval(id, approvals) : stillRunning(id)));
    if (reason) return yield { event: "blocked", data: reason };
    if (polls) pollMs = Math.min(2 * pollMs, DEPENDENCY_POLL.maxMs);
    if (isIdle) yield { event: "idle" };
  }
}

type Outcome = { run: Run; blocker?: undefined } | { run?: undefined; blocker: RunBlocker };

/** Consumes the events, and returns the ended run or its blocker. */
export async function outcomeOf(
  events: AsyncIterable<WatchEvent>,
  onEvent?: (item: WatchEvent) => unknown,
): Promise<Outcome> {
  for await (const item of events) {
    if (item.event === "run.ended") return { run: item.data };
    if (item.event === "blocked") return { blocker: item.data };
    await onEvent?.(item);
  }
  throw new Error("A run's events ended without run.ended.");
}

/** Why a run that has ended did not succeed. */
export function failureOfRun({ id, status, error }: Run): ErrorObject {
  const { code, message } = error ?? { code: status, message: `The run ended as ${status}.` };
  return { code, message, details: { run_id: id } };
}

function blockerOf(id: string, { reason, message }: Waiting, approvals: string[]): RunBlocker | undefined {
  if (approvals.length > 0) return needsApproval(id, approvals);
  if (reason === "budget") return newBlocker(id, "budget_exceeded", message);
  return reason === "paused" ? newBlocker(id, "agent_paused", message) : undefined;
}

/** Checks the run that holds the session (this run, once it has started) and that run's descendants. */
async function blockerOfDependencies(
  platform: Platform,
  { agent, id, session }: StartedRun,
): Promise<RunBlocker | undefined> {
  const first = session && (await agentOf(platform, agent).readSession(session, { limit: 1 })).active_run_id;
  const runs = [{ agent, id: first || id }];
  for (const next of runs) {
    // A child that is not made yet, or has been erased, waits for nothing.
    const run = await agentOf(platform, next.agent)
      .getRun(next.id, { waitS: 0 })
      .catch(() => undefined);
    // The child may be another agent's, which the caller's token may not see, so nothing of it is named.
    const why = "This waits for another run, which needs";
    if (run?.waiting?.reason === "approval")
      return newBlocker(id, "approval_required", `${why} an approval. Decide it in the dashboard.`);
    if (run?.waiting?.reason === "budget")
      return newBlocker(id, "budget_exceeded", `${why} a cap to reset or be raised.`);
    const unfinished = run?.children.filter(({ status }) => status === "running") ?? [];
    runs.push(...unfinished.slice(0, DEPENDENCY_POLL.maxRuns + 1 - runs.length));
  }
  return undefined;
}

function needsApproval(id: string, approval_ids: string[]): RunBlocker {
  const why = `This needs a person's approval. Decide it in the dashboard, or with POST /v1/approvals/${approval_ids[0]}.`;
  return { ...newBlocker(id, "approval_required", why), details: { run_id: id, approval_ids } };
}

export const stillRunning = (id: string): RunBlocker => newBlocker(id, "still_running", "The run has not ended yet.");

const newBlocker = (id: string, code: RunBlocker["code"], why: string): RunBlocker => ({
  code,
  message: `${why} The run goes on, so do not send this again: GET /v1/runs/${id} will have its answer.`,
  details: { run_id: id },
});
