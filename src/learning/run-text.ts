import { requestsHeard } from "../runs/heard.ts";
import type { Runtime } from "../runs/runtime.ts";
import type { RunState } from "../runs/steps.ts";
import { viewOf } from "../runs/view.ts";
import { clip } from "./batches.ts";

/** A run as a reader needs it: the task, each tool call and the answer, in about `maxChars`. */
export function runText(runtime: Runtime, run: RunState, maxChars: number): string {
  const { status, created_at, output, error, tool_calls } = viewOf(run, runtime.agent);
  const share = maxChars / 3;
  const each = Math.max(80, share / 2 / tool_calls.length);
  const calls = tool_calls.map(
    (call) =>
      `- ${call.name} ${clip(JSON.stringify(call.input) ?? "", each)} (${call.status}): ${clip(call.output ?? "", each)}`,
  );
  return [
    `A run of ${created_at.slice(0, 10)}, started by ${run.order.trigger}; ${status}${error ? ` (${error.code})` : ""}.`,
    `Task: ${clip(requestsHeard(runtime, run).join("\n"), share)}`,
    ...(calls.length > 0 ? [`Tool calls:\n${clip(calls.join("\n"), share)}`] : []),
    `Answer: ${clip(output ?? "", share)}`,
  ].join("\n");
}
