import { changedText, hookKey, hookStatusOf } from "../loop/hook-state.ts";
import type { RunLog } from "./log.ts";
import { askedForTools, childrenOf, type ToolCallState, textOf, toolCallsOf } from "./queries.ts";
import { type LoggedStep, lastOf, type RunState, stepsOf } from "./steps.ts";

// Steps are never edited. Where a hook has changed or refused a text, these functions return its replacement.

/** A tool's output, as the model receives it. */
export function shownOutput(steps: readonly LoggedStep[], { ref, output }: LoggedStep<"tool.ended">): string {
  const key = hookKey("after_tool", ref);
  const standing = hookStatusOf(steps, key);
  if (!standing || standing.kind === "passed") return changedText(steps, key, "output") ?? output;
  return `denied: The call ran, but its output is withheld${standing.kind === "refused" ? `: ${standing.why}` : "."}`;
}

/** The text of the last model turn; null if there is none, or a hook has not let it through. */
export function answerOf(steps: readonly LoggedStep[]): string | null {
  const turn = lastOf(steps, "model.ended");
  if (!turn) return null;
  const keys = [hookKey("run_end", turn.seq), hookKey("after_model", turn.seq)];
  if (keys.some((key) => (hookStatusOf(steps, key)?.kind ?? "passed") !== "passed")) return null;
  return changedText(steps, hookKey("run_end", turn.seq), "output") ?? fullAnswer(steps);
}

/** The text of the last model turn, after that of the cut-off turns which it continues. */
export function fullAnswer(steps: readonly LoggedStep[]): string {
  const turns = stepsOf(steps, "model.ended");
  const isContinued = (turn: LoggedStep<"model.ended">) => turn.stop === "truncated" && !askedForTools(turn);
  return turns
    .slice(turns.slice(0, -1).findLastIndex((turn) => !isContinued(turn)) + 1)
    .map((turn) => changedText(steps, hookKey("after_model", turn.seq), "output") ?? textOf(turn.parts))
    .join("");
}

/** `output` is what the model was shown. */
export type FinishedCall = ToolCallState & { output: string };

/** The finished calls of a run and of its sub-agents. */
export function finishedCallsOf({ log }: { log: RunLog }, run: RunState): FinishedCall[] {
  const subagents = childrenOf(run.steps).flatMap(({ start }) =>
    start.trigger === "subagent" ? (log.load(start.id) ?? []) : [],
  );
  return [...subagents, run].flatMap(({ steps }) =>
    toolCallsOf(steps).flatMap((call) => (call.result ? [{ ...call, output: shownOutput(steps, call.result) }] : [])),
  );
}
