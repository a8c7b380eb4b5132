import { historyEndOf } from "../runs/history/rewind.ts";
import { cancelRun } from "../runs/receive.ts";
import type { Runtime } from "../runs/runtime.ts";
import type { RunState } from "../runs/steps/steps.ts";

/** Runs for a chat message that has been edited or resent must not continue, or block the run that replaces them. */
export function cancelReplaced(runtime: Runtime, run: RunState): void {
  const { session, seq } = run.head;
  const end = historyEndOf(runtime.log, run);
  if (end === seq) return;
  const replaced = [...runtime.log.unfinished.values()].filter(
    (head) => head.session === session && head.seq >= end && head.seq < seq,
  );
  for (const { id } of replaced.reverse()) cancelRun(runtime, id);
}
