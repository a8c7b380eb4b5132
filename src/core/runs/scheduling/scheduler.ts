import { stackOf } from "../../../contract/errors.ts";
import { driveRun } from "../driver.ts";
import { endRun, TIMED_OUT } from "../finish.ts";
import type { Runtime } from "../runtime.ts";
import { specIfValid } from "../setup.ts";
import type { RunRecord } from "../steps/steps.ts";
import { admit, releaseMemoryLease, renewMemoryLeases } from "./memory-limit.ts";
import { trackPause } from "./pause.ts";

/** While a run is being worked on, the alarm is at most this far off: it is what resumes the run after a crash. */
const WATCHDOG_MS = 2000;
/** Another agent in the isolate may make room for a run, and cannot notify this one. */
const ADMISSION_POLL_MS = 100;
/** A run that cannot even be started or ended is left alone for this long, while the others continue. */
const BROKEN_RUN_DELAY_MS = 60_000;

/** Ends the runs that are overdue, and starts, detached, those that may start. */
export function startWork(runtime: Runtime): void {
  const { log, clock } = runtime;
  trackPause(runtime);
  renewMemoryLeases(runtime);
  forEachRun(runtime, log.queue.overdue(clock.now()), (record) => endRun(runtime, log.open(record), TIMED_OUT));
  forEachRun(runtime, startable(runtime), (record) => {
    if (admit(runtime, record)) void driveRun(runtime, log.open(record));
  });
}

/** When `startWork` is next needed. Infinity for an idle agent. */
export function nextWorkAt(runtime: Runtime): number {
  const { log, attempts, clock, paused } = runtime;
  const now = runtime.now();
  if (startable(runtime).length > 0) return now + ADMISSION_POLL_MS;
  // A stopped clock with no known pause is waiting for the fleet's settings.
  const watchdog = attempts.size > 0 || (clock.isStopped && !paused()) ? now + WATCHDOG_MS : Infinity;
  return Math.min(watchdog, log.queue.nextWakeAt, clock.isStopped ? Infinity : log.queue.nextDeadline);
}

/** Whether a run that is accepted now would have to wait for no other run of its agent. */
export const hasRoomFor = (
  runtime: Pick<Runtime, "files" | "log" | "now" | "paused">,
  run: Pick<RunRecord, "session" | "locks">,
): boolean => !runtime.paused() && runtime.log.queue.hasRoomFor(run, runtime.now(), maxConcurrent(runtime));

const maxConcurrent = (runtime: Pick<Runtime, "files">) => specIfValid(runtime)?.max_concurrent_runs ?? 1;

function startable(runtime: Runtime): RunRecord[] {
  const { log, attempts, clock, now } = runtime;
  if (log.unfinished.size === attempts.size) return [];
  const records = log.queue.startable(now(), maxConcurrent(runtime));
  // A run that a crash left `running` is resumed even during a pause, to settle its open call.
  return clock.isStopped ? records.filter(({ status }) => status === "running") : records;
}

/** One run that throws must not keep the scheduler from the rest. */
function forEachRun(
  { log, now }: Pick<Runtime, "log" | "now">,
  records: RunRecord[],
  work: (record: RunRecord) => void,
) {
  for (const record of records) {
    try {
      if (log.unfinished.has(record.id)) work(record);
    } catch (error) {
      console.error({ event: "run.stranded", run_id: record.id, error: stackOf(error) });
      releaseMemoryLease(record.id);
      if (log.unfinished.has(record.id)) log.queue.postpone(record, now() + BROKEN_RUN_DELAY_MS);
    }
  }
}
