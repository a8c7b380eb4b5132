import type { AgentSpec } from "../../../config/agent-spec.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { hooksAt } from "../../tools/user-hooks.ts";
import { changedText, hookKey, hookStatusOf } from "../loop/hook-state.ts";
import type { RunLog } from "./log.ts";
import { askedForTools, childrenOf, type ToolCallState, textOf, toolCallAt, toolCallsOf } from "./queries.ts";
import { type LoggedStep, lastOf, type RunState, type Steps, stepsOf, type TurnStep } from "./steps.ts";

// Steps are never edited. Where a hook has changed or refused a text, these functions return its replacement.

/** A tool's output, as the model receives it. */
export function shownOutput(steps: Steps, { ref, output }: LoggedStep<"tool.ended">): string {
  const key = hookKey("after_tool", ref);
  const status = hookStatusOf(steps, key);
  if (!status || status.kind === "passed") return changedText(steps, key, "output") ?? output;
  return `denied: The call ran, but its output is withheld${status.kind === "refused" ? `: ${status.why}` : "."}`;
}

/** The text of the last model turn; null if there is none, or a hook has not let it through. */
export function answerOf(steps: Steps): string | null {
  const turn = lastOf(steps, "model.ended");
  if (!turn) return null;
  const keys = [hookKey("run_end", turn.seq), hookKey("after_model", turn.seq)];
  if (keys.some((key) => (hookStatusOf(steps, key)?.kind ?? "passed") !== "passed")) return null;
  return changedText(steps, hookKey("run_end", turn.seq), "output") ?? fullAnswer(steps);
}

/** The text of the last model turn, after that of the cut-off turns which it continues. */
export function fullAnswer(steps: Steps): string {
  const turns = stepsOf(steps, "model.ended");
  const isContinued = (turn: TurnStep) => turn.stop === "truncated" && !askedForTools(turn);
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

interface Call {
  steps: Steps;
  ref: string;
}

const toolOf = ({ steps, ref }: Call) => toolCallAt(steps, ref)?.name;

/** A long output is stored as the tool returned it, so reading it must not bypass the `after_tool` hooks. */
export function checkOutputReadable(spec: AgentSpec, source: Call, reader: Call): void {
  const status = hookStatusOf(source.steps, hookKey("after_tool", source.ref));
  if (status && status.kind !== "passed") throw new HoldfastError("denied", "That output is withheld.");
  if (status?.change.output === undefined) return;

  const watchingReader = hooksAt(spec, "after_tool", toolOf(reader));
  if (hooksAt(spec, "after_tool", toolOf(source)).every((hook) => watchingReader.includes(hook))) return;
  throw new HoldfastError("denied", "A hook changed that output, so only what you were shown of it can be read.");
}
