import { changedText, checkHooks, hookKey } from "../loop/hook-state.ts";
import { receivedText } from "../loop/steering.ts";
import type { Runtime } from "../runtime.ts";
import { specIfValid } from "../setup.ts";
import { lastOf, type RunState, stepsOf } from "../steps/steps.ts";

/**
 * A conversation's input and then its steering messages, as its `run_start` hooks let them through. Search, the journal
 * and dreams show these to a model later, so they must not contain what a hook has refused or removed.
 */
export function userMessagesOf(runtime: Pick<Runtime, "files">, { request: { task }, steps }: RunState): string[] {
  if (task.kind !== "conversation") return [];
  const spec = specIfValid(runtime) ?? {};
  // A hook that was added after the model had been called does not apply.
  if (!lastOf(steps, "model.started") && checkHooks({ steps, spec }, { point: "run_start" }, () => ({}))) return [];
  const steering = stepsOf(steps, "steering.heard").map((step) => receivedText(steps, step));
  return [changedText(steps, hookKey("run_start"), "input") ?? task.input, ...steering];
}
