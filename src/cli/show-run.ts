import { createAnswerPrinter } from "./answer-printer.ts";
import { type Ask, approvalPrompt } from "./approval-prompt.ts";
import { type FollowOptions, followRun, printOutcome } from "./follow-run.ts";
import { printJson } from "./terminal.ts";

interface ShowOptions extends Omit<FollowOptions, "onEvent" | "onApproval"> {
  json: boolean | undefined;
  /** Whether to print text as it arrives, instead of only the final answer. */
  stream: boolean;
  ask?: Ask;
}

/** Follows a run at the terminal: prints its answer, asks for its approvals, and says how it ended. */
export async function showRun({ client, start, json, stream, ask }: ShowOptions): Promise<void> {
  const onEvent = json ? () => {} : createAnswerPrinter({ stream });
  const ended = await followRun({ client, start, onEvent, onApproval: approvalPrompt(client, ask) });
  if (json) printJson(ended);
  else printOutcome(ended);
}
