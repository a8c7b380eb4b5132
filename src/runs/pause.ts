import { extendApprovals } from "./approvals.ts";
import type { Runtime } from "./runtime.ts";
import { mayWaitFor } from "./waits.ts";

/** Stops the runs' clock while the agent or the fleet is paused, and gives the time back to them afterwards. */
export function trackPause(runtime: Runtime): void {
  const { clock, log, fleet, paused, poke } = runtime;
  const hasRuns = log.unfinished.size > 0;
  if (hasRuns && paused()) {
    if (!clock.isStopped) clock.stop();
  } else if (clock.isStopped) {
    // An object that has just started does not know yet whether the fleet is still paused. If asking fails, the alarm retries.
    if (hasRuns && !fleet.settings) fleet.current().then(poke, () => {});
    else restartClock(runtime);
  }
}

function restartClock(runtime: Runtime): void {
  const { db, clock, log, now } = runtime;
  const pausedMs = now() - clock.now();
  db.transaction(() => {
    for (const head of log.unfinished.values())
      if (mayWaitFor(log, head, "approval")) extendApprovals(runtime, log.open(head), pausedMs);
    log.extendDeadlines(pausedMs);
    clock.start();
  });
}
