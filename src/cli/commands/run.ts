import { InvalidArgumentError } from "commander";
import { readAttachment } from "../attachments.ts";
import { type JsonOption, parseList, parseNumber } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP } from "../follow-run.ts";
import { textOrStdin } from "../input.ts";
import { type ReviewFlags, reviewedCommand, toReviewOptions } from "../review-flags.ts";
import { showRun } from "../show-run.ts";

interface Options extends JsonOption, ReviewFlags {
  session?: string;
  attach?: string[];
  model?: string;
  instructions?: string;
  tools?: string[];
  maxOutputTokens?: number;
  temperature?: number;
  commit?: string;
  timeout?: number;
  idempotencyKey?: string;
  critical?: boolean;
  captures: boolean;
  queue: boolean;
  stream: boolean;
}

export const run = reviewedCommand({
  name: "run",
  description: "Run an agent and stream its answer; Ctrl-C cancels the run",
  examples: [
    'holdfast run hello "Hello"',
    'holdfast run triage "And the second ticket?" --session monday',
    "git diff | holdfast run reviewer - --no-stream > review.md",
  ],
})
  .argument("<agent>")
  .argument("<input>", "the message, or - to read it from standard input")
  .option("-s, --session <name>", "continue this session, or create it")
  .option("--attach <files...>", "send these images or PDFs with the message")
  .option("--model <model>", "use this model instead of the agent's")
  .option("--commit <id>", "run under that commit's configuration")
  .option("--instructions <text>", "add to the agent's prompt")
  .option("--tools <names>", "offer only these of the agent's tools, as a,b", parseList)
  .option("--max-output-tokens <count>", "limit each model call's output", parseNumber)
  .option("--temperature <number>", "for models that support it", parseNumber)
  .option("--timeout <seconds>", "end the run as timed_out after this long", parseNumber)
  .option("--idempotency-key <key>", "if the key was already used, follow that run instead of starting one", parseKey)
  .option("--critical", "bypass the agent's daily and monthly caps (admin only)")
  .option("--no-captures", "do not save notes")
  .option("--no-queue", "fail immediately if the agent is busy")
  .option("--no-stream", "print only the final answer: no earlier turns, no discarded text")
  .addHelpText("after", EXIT_CODES_HELP)
  .action(async (agent: string, input: string, options: Options) => {
    const client = connect();
    const { session, model, instructions, tools, temperature, critical, idempotencyKey } = options;
    const body = {
      input: await textOrStdin(input),
      session,
      attachments: options.attach && (await Promise.all(options.attach.map(readAttachment))),
      model,
      instructions,
      tools,
      temperature,
      commit: options.commit,
      critical,
      review: toReviewOptions(options),
      max_output_tokens: options.maxOutputTokens,
      timeout_s: options.timeout,
      write_captures: options.captures ? undefined : false,
      on_busy: options.queue ? undefined : ("reject" as const),
      wait_s: 0,
    };
    const headers = idempotencyKey === undefined ? undefined : { "idempotency-key": idempotencyKey };

    await showRun({
      client,
      start: (signal) => client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body, headers, signal }),
      json: options.json,
      stream: options.stream,
    });
  });

function parseKey(text: string): string {
  if (!/^[ -~]+$/.test(text)) throw new InvalidArgumentError("The key must be ASCII, as it is sent in a header.");
  return text;
}
