import type { Command } from "commander";
import type { DraftOptions } from "../contract/learning.ts";
import type { Run } from "../contract/runs.ts";
import type { Client } from "../sdk/client/index.ts";
import { type JsonOption, parseNumber } from "./command.ts";
import { connect } from "./connect.ts";
import { EXIT_CODES_HELP, followRun, printOutcome, printProgress } from "./follow-run.ts";
import { print, printJson } from "./terminal.ts";

export interface DraftFlags extends JsonOption {
  instructions?: string;
  model?: string;
  maxOutputTokens?: number;
}

/** Adds the options of a command whose run drafts a proposal. */
export const withDraftOptions = (command: Command): Command =>
  command
    .option("--instructions <text>", "what to pay attention to")
    .option("--model <model>", "use this model instead of the agent's")
    .option("--max-output-tokens <count>", "limit each answer", parseNumber)
    .addHelpText("after", EXIT_CODES_HELP);

type Start = (
  client: Client,
  request: { body: DraftOptions & { wait_s: number }; signal: AbortSignal },
) => Promise<Run>;

/** Follows the run, and prints its report. */
export async function draft({ json, instructions, model, maxOutputTokens }: DraftFlags, start: Start): Promise<void> {
  const client = connect();
  const body = { instructions, model, max_output_tokens: maxOutputTokens, wait_s: 0 };
  const ended = await followRun({
    client,
    start: (signal) => start(client, { body, signal }),
    onEvent: json ? () => {} : printProgress,
  });
  if (json) {
    const request = { params: { agent: ended.agent }, query: { run_id: ended.id } };
    const { items } = await client.request("GET /v1/agents/{agent}/proposals", request);
    return printJson({ ...ended, proposal_id: items[0]?.id ?? null });
  }
  if (ended.output) print(ended.output);
  printOutcome(ended);
}
