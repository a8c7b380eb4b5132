import { requestsHeard } from "../../core/runs/history/user-messages.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { RunState } from "../../core/runs/steps/steps.ts";
import { viewOf } from "../../core/runs/steps/view.ts";
import { abridged } from "../../core/runs/workflows/quoted-input.ts";

/** A run as a reader needs it: the task, each tool call and the answer, in about `maxChars`. */
export function runText(runtime: Runtime, run: RunState, maxChars: number): string {
  const { status, created_at, output, error, tool_calls } = viewOf(run, runtime.agent);
  const share = maxChars / 3;
  const each = Math.max(80, share / 2 / tool_calls.length);
  const calls = tool_calls.map(
    (call) =>
      `- ${call.name} ${abridged(JSON.stringify(call.input) ?? "", each)} (${call.status}): ${abridged(call.output ?? "", each)}`,
  );
  return [
    `A run of ${created_at.slice(0, 10)}, started by ${run.order.trigger}; ${status}${error ? ` (${error.code})` : ""}.`,
    `Task: ${abridged(requestsHeard(runtime, run).join("\n"), share)}`,
    ...(calls.length > 0 ? [`Tool calls:\n${abridged(calls.join("\n"), share)}`] : []),
    `Answer: ${abridged(output ?? "", share)}`,
  ].join("\n");
}
