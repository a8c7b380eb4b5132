import type { RunState } from "../runs/steps.ts";
import { viewOf } from "../runs/view.ts";
import { clip } from "./batches.ts";

/** A run as a reader needs it: the task, each tool call and the answer, in about `maxChars`. */
export function runText(run: RunState, agent: string, maxChars: number): string {
  const { status, created_at, input, output, error, tool_calls } = viewOf(run, agent);
  const share = maxChars / 3;
  const each = Math.max(80, share / 2 / tool_calls.length);
  const calls = tool_calls.map(
    (call) =>
      `- ${call.name} ${clip(JSON.stringify(call.input) ?? "", each)} (${call.status}): ${clip(call.output ?? "", each)}`,
  );
  return [
    `A run of ${created_at.slice(0, 10)}, started by ${run.order.trigger}; ${status}${error ? ` (${error.code})` : ""}.`,
    `Task: ${clip(input, share)}`,
    ...(calls.length > 0 ? [`Tool calls:\n${clip(calls.join("\n"), share)}`] : []),
    `Answer: ${clip(output ?? "", share)}`,
  ].join("\n");
}
