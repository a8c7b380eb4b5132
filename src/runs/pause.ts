import { messageOf } from "../contract/errors.ts";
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
    for (const head of log.unfinished.values()) {
      try {
        if (mayWaitFor(log, head, "approval")) db.transaction(() => extendApprovals(runtime, log.open(head), pausedMs));
      } catch (error) {
        // That approval expires when it would have, and the other runs still resume.
        console.error({ event: "approval.not_extended", run_id: head.id, error: messageOf(error) });
      }
    }
    log.extendDeadlines(pausedMs);
    clock.start();
  });
}
