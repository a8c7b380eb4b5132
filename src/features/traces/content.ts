import {
  answerOf,
  changedText,
  hookKey,
  hookStatusOf,
  inputOf,
  type ModelCallEnd,
  type RunState,
  shownOutput,
  type ToolCallState,
  textOf,
} from "../../core/index.ts";
import type { StopReason } from "../../models/types.ts";
import { truncate } from "../alerts/index.ts";

// What `include_content` adds. A text that a hook has changed or withheld is changed or withheld here too.

const TEXT_CHARS = 8000;

export const FINISH_REASONS: Record<StopReason, string> = {
  end: "stop",
  tool_calls: "tool_call",
  truncated: "length",
  context_overflow: "length",
  refusal: "content_filter",
};

export function contentOfRun({ request: { task }, steps }: RunState) {
  if (task.kind !== "conversation") return {};
  const key = hookKey("run_start");
  const isWithheld = (hookStatusOf(steps, key)?.kind ?? "passed") !== "passed";
  const input = isWithheld ? undefined : asInput(changedText(steps, key, "input") ?? task.input);
  return { "gen_ai.input.messages": input, "gen_ai.output.messages": asOutput(answerOf(steps), "end") };
}

/** A turn's input is the whole history, which is not repeated for each call. A helper's is its prompt. */
export function contentOfCall({ request: { task }, steps }: RunState, end: ModelCallEnd) {
  const prompt = task.kind === "helpers" && end.slot !== undefined ? task.prompts[end.slot] : undefined;
  const input = { "gen_ai.input.messages": prompt && asInput(prompt) };
  if (end.kind !== "model.ended") return input;
  const asLastTurn = steps.filter((step) => step.kind !== "model.ended" || step === end);
  const text = prompt === undefined ? answerOf(asLastTurn) : textOf(end.parts);
  return { ...input, "gen_ai.output.messages": asOutput(text, end.stop) };
}

export function contentOfTool({ steps }: RunState, call: ToolCallState) {
  return {
    "gen_ai.tool.call.arguments": bounded(JSON.stringify(inputOf(call) ?? null)),
    "gen_ai.tool.call.result": call.result && bounded(shownOutput(steps, call.result)),
  };
}

const bounded = (text: string) => truncate(text, TEXT_CHARS).toWellFormed();

const partsOf = (text: string) => [{ type: "text", content: bounded(text) }];

const asInput = (text: string) => JSON.stringify([{ role: "user", parts: partsOf(text) }]);

function asOutput(text: string | null, stop: StopReason): string | undefined {
  if (!text) return undefined;
  return JSON.stringify([{ role: "assistant", parts: partsOf(text), finish_reason: FINISH_REASONS[stop] }]);
}
