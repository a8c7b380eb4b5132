import { tellChildren } from "../children.ts";
import { endRun } from "../finish.ts";
import type { Runtime } from "../runtime.ts";
import type { RunResult } from "../steps/steps.ts";
import { pendingApprovals } from "./approval-state.ts";

const SUPERSEDED: RunResult = {
  status: "cancelled",
  error: {
    code: "cancelled",
    message: "A new message arrived while the run waited for a person. Its earlier tool calls are not undone.",
  },
};

/** Handles a newer message that this run will never receive: it and its descendants end if they wait for a person. */
export function supersedeRun(runtime: Runtime, id: string): void {
  const head = runtime.log.unfinished.get(id);
  if (!head) return;
  const run = runtime.log.open(head);
  if (pendingApprovals(run.steps).length > 0) endRun(runtime, run, SUPERSEDED);
  else runtime.db.transaction(() => tellChildren(runtime, run, "supersede"));
}
