import { tellChildren } from "../children.ts";
import { endRun } from "../finish.ts";
import type { Runtime } from "../runtime.ts";
import type { RunResult } from "../steps/steps.ts";
import { pendingApprovals } from "./approval-state.ts";

const SUPERSEDED: RunResult = {
  status: "cancelled",
  error: {
    code: "cancelled",
    message: "A new message arrived while the run waited for a person. Its earlier tool calls stand.",
  },
};

/** A newer message has come that this run will never get. It ends if it waits for a person, and so does any run below it. */
export function supersedeRun(runtime: Runtime, id: string): void {
  const head = runtime.log.unfinished.get(id);
  if (!head) return;
  const run = runtime.log.open(head);
  if (pendingApprovals(run.steps).length > 0) endRun(runtime, run, SUPERSEDED);
  else runtime.db.transaction(() => tellChildren(runtime, run, "supersede"));
}
