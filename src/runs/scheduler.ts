import { drive } from "./driver.ts";
import { endRun, TIMED_OUT } from "./finish.ts";
import type { Runtime } from "./runtime.ts";
import { specIfValid } from "./setup.ts";
import { type Conditions, startable } from "./startable.ts";

/** While a run is being worked on, the alarm is at most this far off: it is what resumes the run after a crash. */
const WATCHDOG_MS = 2000;

/** Ends the runs that are overdue, and starts, detached, those that may start. */
export function startWork(runtime: Runtime): void {
  const { log } = runtime;
  const now = runtime.now();
  for (const { id, deadline } of log.unfinished.values()) {
    const overdue = deadline <= now && log.load(id);
    if (overdue) endRun(runtime, overdue, TIMED_OUT);
  }
  if (log.unfinished.size === runtime.attempts.size) return;
  for (const { id } of startable(log.unfinished.values(), conditionsOf(runtime))) {
    const run = log.load(id);
    if (run) void drive(runtime, run);
  }
}

/** When `startWork` is next needed, going only by what is stored. Infinity for an idle agent. */
export function nextWorkAt(runtime: Runtime): number {
  const now = runtime.now();
  let earliest = Infinity;
  for (const { status, wakeAt, deadline } of runtime.log.unfinished.values()) {
    const lookAt = status === "running" ? now + WATCHDOG_MS : wakeAt !== null && wakeAt > now ? wakeAt : Infinity;
    earliest = Math.min(earliest, lookAt, deadline);
  }
  return earliest;
}

export function conditionsOf(runtime: Runtime): Conditions {
  return {
    now: runtime.now(),
    maxConcurrent: specIfValid(runtime)?.max_concurrent_runs ?? 1,
    paused: runtime.paused(),
    isActive: (id) => runtime.attempts.has(id),
  };
}
