import { historyEndOf } from "../runs/history/rewind.ts";
import { cancelRun } from "../runs/receive.ts";
import type { Runtime } from "../runs/runtime.ts";
import type { RunState } from "../runs/steps/steps.ts";

/** Work on a message that has been edited or asked again must not go on, nor keep the session from its successor. */
export function cancelReplaced(runtime: Runtime, run: RunState): void {
  const { session, seq } = run.head;
  const end = historyEndOf(runtime.log, run);
  if (end === seq) return;
  const replaced = [...runtime.log.unfinished.values()].filter(
    (head) => head.session === session && head.seq >= end && head.seq < seq,
  );
  for (const { id } of replaced.reverse()) cancelRun(runtime, id);
}
