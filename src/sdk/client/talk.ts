import { AppendOnlyText } from "../../contract/append-only-text.ts";
import type { RunEvent } from "../../contract/events.ts";
import type { Run } from "../../contract/runs.ts";
import { isSchema, parse } from "../../contract/standard-schema.ts";
import type { Api } from "./api.ts";
import { followRun, type WatchOptions, watchRun } from "./follow.ts";
import { type EndedRun, RunError, type SucceededRun } from "./run-error.ts";
import { type StartedRun, type StartOptions, startRun } from "./start.ts";

export interface RunOptions<Output = unknown> extends StartOptions<Output>, WatchOptions {
  /** Called once the run is stored, which may be long before it begins. */
  onStart?(run: StartedRun): void;
}

/** The methods that start a run, shared by agents and sessions. */
export interface Talk {
  /** Returns the run when it succeeds. Otherwise throws a `RunError`, or the signal's reason if it was aborted. */
  run<Output = unknown>(
    input: string,
    options?: RunOptions<Output> & { throwOnFailure?: true },
  ): Promise<SucceededRun<Output>>;
  run<Output = unknown>(
    input: string,
    options: RunOptions<Output> & { throwOnFailure: boolean },
  ): Promise<EndedRun<Output>>;
  /** Like `run`, but returns only the answer's text. */
  text(input: string, options?: RunOptions): Promise<string>;
  /** Yields each event once and in order, across reconnects. The last is `run.ended`, whatever the status. */
  stream(input: string, options?: RunOptions): AsyncGenerator<RunEvent>;
  /**
   * Streams the text of each model turn, without repeats and with a blank line between turns. Throws like `run`, or
   * `answer_replaced` if a retried answer does not start with the text already yielded.
   */
  streamText(input: string, options?: RunOptions): AsyncGenerator<string>;
  /** Returns the run as soon as it is stored. The signal aborts only the request, not the run. */
  start(input: string, options?: StartOptions): Promise<StartedRun>;
}

const ANSWER_REPLACED = {
  code: "answer_replaced",
  message:
    "The model's reply was interrupted, and the retry began differently. Show `error.run.output` instead of the text so far.",
};

export function createTalk(api: Api, agent: string, fixed: { session?: string } = {}): Talk {
  const start: Talk["start"] = async (input, options) => startRun(api, agent, input, { ...options, ...fixed });

  function starter(input: string, { onEvent: _, onApproval: __, onStart, ...options }: RunOptions) {
    return async (signal: AbortSignal) => {
      const started = await start(input, { ...options, signal });
      onStart?.(started);
      return started;
    };
  }

  function run<Output>(input: string, options?: RunOptions<Output>): Promise<SucceededRun<Output>>;
  async function run(input: string, allOptions: RunOptions & { throwOnFailure?: boolean } = {}): Promise<Run> {
    const { throwOnFailure = true, ...options } = allOptions;
    const ended = await followRun(api, starter(input, options), options);
    if (throwOnFailure) throwUnlessSucceeded(ended, options);
    return ended.status === "succeeded" ? withParsedOutput(ended, options) : ended;
  }

  const stream: Talk["stream"] = (input, options = {}) => watchRun(api, starter(input, options), options);

  async function* streamText(input: string, options: RunOptions = {}): AsyncGenerator<string> {
    const text = new AppendOnlyText();
    let isReplaced = false;
    for await (const event of stream(input, options)) {
      const ended = event.event === "run.ended" ? event.data : undefined;
      if (ended) throwUnlessSucceeded(ended, options);
      const more: string | null = isReplaced ? null : ended ? text.end(ended.output ?? "") : text.add(event);
      isReplaced = more === null;
      // Throw only when the run ends, so that the error includes the final answer.
      if (ended && isReplaced) throw new RunError(ended, ANSWER_REPLACED);
      if (more) yield more;
    }
  }

  return { run, text: async (input, options) => (await run(input, options)).output ?? "", stream, streamText, start };
}

function throwUnlessSucceeded(run: Run, { signal }: WatchOptions): void {
  if (run.status === "succeeded") return;
  signal?.throwIfAborted();
  throw new RunError(run);
}

/** The server validates only the JSON Schema. Refinements, defaults and transforms must run here. */
async function withParsedOutput(run: Run, { output_schema: schema }: RunOptions): Promise<Run> {
  if (!schema || !isSchema(schema)) return run;
  const parsed = await parse(schema, run.output_json);
  if ("problem" in parsed) throw new RunError(run, { code: "invalid_output", message: parsed.problem });
  return { ...run, output_json: parsed.value };
}
