import { createAnswerPrinter } from "./answer-printer.ts";
import { createApprovalPrompt } from "./approval-prompt.ts";
import { type FollowOptions, followRun, noteOutcome } from "./follow-run.ts";
import { printJson } from "./terminal.ts";

interface ShowOptions extends Omit<FollowOptions, "onEvent"> {
  json: boolean | undefined;
  /** Whether text is printed as it is written, or only the final answer. */
  stream: boolean;
  ask?: Parameters<typeof createApprovalPrompt>[1];
}

/** Follows a run at the terminal: prints its answer, asks for its approvals, and says how it ended. */
export async function showRun({ client, start, json, stream, ask }: ShowOptions): Promise<void> {
  const print = createAnswerPrinter({ stream });
  const prompt = createApprovalPrompt(client, ask);
  const ended = await followRun({
    client,
    start,
    onEvent(event) {
      if (!json) print(event);
      prompt(event);
    },
  });
  if (json) printJson(ended);
  else noteOutcome(ended);
}
