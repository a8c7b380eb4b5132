import { type AgentHost, type RunState, truncateMiddle } from "../../core/index.ts";

/** Renders a run for a model to read: the task, each tool call and the answer, in about `maxChars`. */
export function runText(runs: AgentHost["runs"], run: RunState, maxChars: number): string {
  const { status, created_at, output, error, tool_calls } = runs.view(run);
  const share = maxChars / 3;
  const each = Math.max(80, share / 2 / tool_calls.length);
  const calls = tool_calls.map(
    (call) =>
      `- ${call.name} ${truncateMiddle(JSON.stringify(call.input) ?? "", each)} (${call.status}): ${truncateMiddle(call.output ?? "", each)}`,
  );
  return [
    `A run of ${created_at.slice(0, 10)}, started by ${run.request.trigger}; ${status}${error ? ` (${error.code})` : ""}.`,
    `Task: ${truncateMiddle(runs.userMessages(run).join("\n"), share)}`,
    ...(calls.length > 0 ? [`Tool calls:\n${truncateMiddle(calls.join("\n"), share)}`] : []),
    `Answer: ${truncateMiddle(output ?? "", share)}`,
  ].join("\n");
}
