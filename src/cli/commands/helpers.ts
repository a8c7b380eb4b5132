import type { SlotResult } from "../../contract/runs.ts";
import { command, type JsonOption, parseList, parseNumber } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP, followRun, printOutcome, printProgress } from "../follow-run.ts";
import { readInput } from "../input.ts";
import { print, printJson } from "../terminal.ts";

interface Options extends JsonOption {
  model?: string;
  maxOutputTokens?: number;
  maxConcurrent?: number;
  sources?: string[];
  timeout?: number;
}

export const helpers = command({
  name: "helpers",
  examples: [
    "holdfast helpers triage prompts.txt --max-concurrent 20",
    `echo '["Two\\nlines", "Another prompt"]' | holdfast helpers triage --json`,
  ],
})
  .argument("<agent>", "the agent whose budget is charged")
  .argument("[file]", "one prompt per line, or a JSON array of them; - is standard input", "-")
  .option("--model <model>", "use this model instead of the agent's helper model")
  .option("--max-output-tokens <count>", "limit each answer", parseNumber)
  .option("--max-concurrent <count>", "the maximum number of concurrent calls", parseNumber)
  .option("--sources <names>", "the sources that helpers are told to cite, as a,b", parseList)
  .option("--timeout <seconds>", "end the batch as timed_out after this long", parseNumber)
  .addHelpText("after", `${EXIT_CODES_HELP}; 1 also if any prompt failed`)
  .action(async (agent: string, file: string, options: Options) => {
    const client = connect();
    const body = {
      prompts: parsePrompts(await readInput(file)),
      model: options.model,
      max_output_tokens: options.maxOutputTokens,
      max_concurrent: options.maxConcurrent,
      sources: options.sources,
      timeout_s: options.timeout,
      wait_s: 0,
    };

    const ended = await followRun({
      client,
      start: (signal) => client.request("POST /v1/agents/{agent}/helpers", { params: { agent }, body, signal }),
      onEvent: options.json ? () => {} : printProgress,
    });
    const results = ended.results ?? [];
    if (results.some(({ status }) => status !== "succeeded")) process.exitCode ||= 1;
    if (options.json) return printJson(ended);

    if (ended.status !== "skipped") results.forEach(printResult);
    printOutcome(ended);
  });

function parsePrompts(text: string): string[] {
  // A plain prompt may start with a bracket, so only the start of a string array is treated as JSON.
  if (!/^\s*\[\s*"/.test(text)) {
    const lines = text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
    if (lines.length === 0) throw new CommandError("There are no prompts. Provide one per line, or a JSON array.");
    return lines;
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new CommandError(`The prompts look like a JSON array, but are not valid JSON. ${error}`);
  }
}

function printResult({ status, output, error }: SlotResult, index: number): void {
  const text =
    status === "succeeded" ? (output ?? "") : `(${status}${error ? `, ${error.code}: ${error.message}` : ""})`;
  print(`[${index + 1}] ${text.trimEnd()}`);
}
