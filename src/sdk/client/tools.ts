import { messageOf } from "../../contract/errors.ts";
import type { CallResult, Tier } from "../../contract/runners.ts";
import { jsonSchemaOf, parse, type Schema } from "../../contract/standard-schema.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { type LocalCall, type LocalTool, type RunnerEvent, serveTools } from "./runner.ts";

/** Limits attempts at the first connection (about three seconds), so the caller soon learns what is wrong. */
const MAX_INITIAL_ATTEMPTS = 5;

export type Tool = Omit<LocalTool, "name">;

export interface ToolDefinition<Input> {
  description: string;
  input: Schema<Input>;
  tier?: Tier;
  /** Change this when the tool's behaviour changes, so that open approvals are requested again. */
  fingerprint?: string;
  /** A string result goes to the model unchanged, any other value as JSON, and a thrown error as a failed call. */
  run(input: Input, call: LocalCall): unknown;
}

export function tool<Input>({ input, run, tier = "api", ...offered }: ToolDefinition<Input>): Tool {
  async function handleCall(call: LocalCall): Promise<CallResult> {
    try {
      const parsed = await parse(input, call.input);
      if ("problem" in parsed) return { status: "invalid", output: parsed.problem };
      const result = await run(parsed.value, call);
      return { status: "ok", output: typeof result === "string" ? result : (JSON.stringify(result) ?? "Done.") };
    } catch (error) {
      return { status: "error", output: messageOf(error) };
    }
  }
  return { ...offered, tier, input_schema: jsonSchemaOf(input), run: handleCall };
}

export interface ServeOptions {
  signal?: AbortSignal;
  onEvent?(event: RunnerEvent): void;
}

export interface Serving {
  /** Aborts the calls in progress, and disconnects. */
  close(): Promise<void>;
  /** Rejects on a permanent error, such as a revoked token. */
  closed: Promise<void>;
}

export function serve(api: Api, name: string, tools: Record<string, Tool>, options: ServeOptions): Promise<Serving> {
  return new Promise((resolve, reject) => {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, options.signal ?? stop.signal]);
    let attemptsLeft = MAX_INITIAL_ATTEMPTS;

    function onEvent(event: RunnerEvent): void {
      options.onEvent?.(event);
      if (event.type === "connected") {
        attemptsLeft = Infinity;
        resolve({ close, closed });
      } else if (--attemptsLeft === 0) {
        stop.abort(new ApiError({ status: 0, code: "not_connected", message: event.reason }));
      }
    }
    function close(): Promise<void> {
      stop.abort();
      return closed;
    }

    const named = Object.entries(tools).map(([toolName, offered]) => ({ ...offered, name: toolName }));
    const closed = serveTools({ client: api, url: api.url, name, tools: named, signal, onEvent });
    closed.then(() => reject(signal.reason), reject);
  });
}
