import { userMessagesOf } from "../../core/runs/history/user-messages.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { RunState } from "../../core/runs/steps/steps.ts";
import { viewOf } from "../../core/runs/steps/view.ts";
import { truncateMiddle } from "../../core/runs/workflows/quoted-input.ts";

/** A run as a reader needs it: the task, each tool call and the answer, in about `maxChars`. */
export function runText(runtime: Runtime, run: RunState, maxChars: number): string {
  const { status, created_at, output, error, tool_calls } = viewOf(run, runtime.agent);
  const share = maxChars / 3;
  const each = Math.max(80, share / 2 / tool_calls.length);
  const calls = tool_calls.map(
    (call) =>
      `- ${call.name} ${truncateMiddle(JSON.stringify(call.input) ?? "", each)} (${call.status}): ${truncateMiddle(call.output ?? "", each)}`,
  );
  return [
    `A run of ${created_at.slice(0, 10)}, started by ${run.request.trigger}; ${status}${error ? ` (${error.code})` : ""}.`,
    `Task: ${truncateMiddle(userMessagesOf(runtime, run).join("\n"), share)}`,
    ...(calls.length > 0 ? [`Tool calls:\n${truncateMiddle(calls.join("\n"), share)}`] : []),
    `Answer: ${truncateMiddle(output ?? "", share)}`,
  ].join("\n");
}
