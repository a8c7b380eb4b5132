import { noSuchRun } from "../../../contract/errors.ts";
import type { RunEvent } from "../../../contract/events.ts";
import { LIMITS } from "../../../contract/limits.ts";
import type { Run } from "../../../contract/runs.ts";
import { pendingApprovals } from "../approvals/state.ts";
import type { Runtime } from "../runtime.ts";
import { eventsOf } from "./events.ts";
import { lastOf, type RunState } from "./steps.ts";
import { viewOf } from "./view.ts";

const STEPS_PER_PAGE = 200;
/** A run that has ended is read from storage again for each page, so its pages are larger. */
const STEPS_PER_REPLAY_PAGE = 2500;

/** Steps come in bursts, and each page is a call between objects, so a page waits up to this long for the rest of one. */
const BURST_WAIT_MS = 100;

export function findRun({ log }: Pick<Runtime, "log">, id: string): RunState {
  const run = log.load(id);
  if (run) return run;
  throw noSuchRun();
}

export interface WaitOptions {
  waitS: number;
  /** Returns the run as soon as it waits for a person. */
  returnOnApproval?: boolean;
}

/** The run once it has ended, or its current state after `waitS`. */
export async function awaitRun(runtime: Runtime, id: string, { waitS, returnOnApproval }: WaitOptions): Promise<Run> {
  const { log, signals, fleet, ledger, now } = runtime;
  const wasThere = log.unfinished.has(id);
  const giveUpAt = now() + waitS * 1000;
  const needsPerson = () =>
    returnOnApproval &&
    log.unfinished.get(id)?.status === "waiting" &&
    pendingApprovals(findRun(runtime, id).steps).length > 0;
  while (log.unfinished.has(id) && now() < giveUpAt && !needsPerson()) await signals.status.next(id, giveUpAt - now());
  if (needsPerson()) await ledger.flush();

  // Whoever sees a run ended must also see its cost in the accounts.
  if (!log.unfinished.has(id)) await fleet.flush();
  return (wasThere && runtime.deletedRuns.get(id)?.view) || viewOf(runtime, findRun(runtime, id));
}

/** Deltas, which `steps` leaves out, have been buffered already, and somebody is waiting to read them. */
const isMidBurst = ({ record, steps, nextSeq }: RunState, after: number) =>
  record.status === "running" && nextSeq - after < STEPS_PER_PAGE && steps.at(-1)?.seq === nextSeq - 1;

export interface EventPage {
  events: RunEvent[];
  /** Pass this as `after` to read on. */
  next: number;
  ended: boolean;
}

export interface EventPosition {
  after: number;
  waitMs: number;
}

/** The events after the one with id `after`. If there are none yet, it waits up to `waitMs` for some. */
export function awaitEvents(runtime: Runtime, id: string, position: EventPosition): Promise<EventPage> {
  findRun(runtime, id);
  return awaitMoreEvents(runtime, id, position);
}

/** The same for a reader that has had a page already. If the run has been deleted since, it gets `run.ended`. */
export async function awaitMoreEvents(runtime: Runtime, id: string, position: EventPosition): Promise<EventPage> {
  const { after, waitMs } = position;
  const { log, signals, fleet } = runtime;
  const caughtUp = ({ record, nextSeq }: RunState) => record.endedAt === null && nextSeq - 1 <= after;
  let run = log.load(id);
  if (run && caughtUp(run)) {
    await signals.step.next(id, waitMs);
    run = log.load(id);
  }
  if (run && isMidBurst(run, after)) {
    await signals.urgent.next(id, BURST_WAIT_MS);
    run = log.load(id);
  }
  if (!run) return lastPageOfDeleted(runtime, id);

  const steps = log.stepsAfter(run.record, after, run.record.endedAt === null ? STEPS_PER_PAGE : STEPS_PER_REPLAY_PAGE);
  // `run.ended` repeats the whole run, so a large one has no room for the events before it.
  const end = steps.findIndex(({ kind }) => kind === "run.ended");
  if (end > 0 && run.chars > LIMITS.runChars / 4) steps.length = end;
  const next = steps.at(-1)?.seq ?? after;
  const page = {
    events: eventsOf(runtime, steps, run),
    next,
    ended: next >= (lastOf(run.steps, "run.ended")?.seq ?? Infinity),
  };
  if (page.ended) await fleet.flush();
  return page;
}

async function lastPageOfDeleted({ deletedRuns, fleet }: Pick<Runtime, "deletedRuns" | "fleet">, id: string) {
  const deleted = deletedRuns.get(id);
  if (!deleted) throw noSuchRun();
  await fleet.flush();
  const { lastSeq, view } = deleted;
  return { events: [{ id: lastSeq, event: "run.ended", data: view }], next: lastSeq, ended: true } satisfies EventPage;
}
