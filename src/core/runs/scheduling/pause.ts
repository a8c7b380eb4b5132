import { messageOf } from "../../../contract/errors.ts";
import type { Wait } from "../../tools/tool.ts";
import { extendApprovals } from "../approvals/decide.ts";
import type { Runtime } from "../runtime.ts";
import { appendStep, wake } from "../steps/record.ts";
import type { RunState } from "../steps/steps.ts";
import { mayWaitFor } from "./waits.ts";

/** A paused run is ready at once, and the scheduler delays it until the pause ends. */
export const waitForResume = ({ now }: Pick<Runtime, "now">): Wait => ({
  reason: "paused",
  message: "The agent or the fleet is paused.",
  until: now(),
});

/** Stops the runs' clock while the agent or the fleet is paused, and extends their deadlines afterwards. */
export function trackPause(runtime: Runtime): void {
  const { clock, log, fleet, paused, scheduleWork } = runtime;
  const hasRuns = log.unfinished.size > 0;
  if (hasRuns && paused()) {
    if (!clock.isStopped) stopClock(runtime);
  } else if (clock.isStopped) {
    // An object that has just started does not know yet whether the fleet is still paused. If asking fails, the alarm retries.
    if (hasRuns && !fleet.settings) fleet.current().then(scheduleWork, () => {});
    else restartClock(runtime);
  }
}

/** A call that waits for its runner waits for the pause instead, and then has its full `wait_s` again. */
function stopClock(runtime: Runtime): void {
  runtime.db.transaction(() => {
    forRunsWaiting(runtime, "runner", (run) => {
      if (run.record.status !== "waiting") return;
      appendStep(runtime, run, { kind: "run.waiting", ...waitForResume(runtime) });
      wake(runtime, run.record.id);
    });
    runtime.clock.stop();
  });
}

function restartClock(runtime: Runtime): void {
  const { db, clock, log, now } = runtime;
  const pausedMs = now() - clock.now();
  db.transaction(() => {
    forRunsWaiting(runtime, "approval", (run) => extendApprovals(runtime, run, pausedMs));
    log.extendDeadlines(pausedMs);
    clock.start();
  });
}

function forRunsWaiting(
  { db, log }: Pick<Runtime, "db" | "log">,
  reason: Wait["reason"],
  update: (run: RunState) => void,
): void {
  for (const record of log.unfinished.values()) {
    try {
      if (mayWaitFor(log, record, reason)) db.transaction(() => update(log.open(record)));
    } catch (error) {
      // That wait ends when it would have, and the other runs still pause or resume.
      console.error({ event: `${reason}.not_extended`, run_id: record.id, error: messageOf(error) });
    }
  }
}
