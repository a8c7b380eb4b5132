import {
  RunError,
  type RunOptions,
  type Schema,
  type StartedRun,
  type SucceededRun,
  type Talk,
} from "../client/index.ts";
import type { Context, Flow } from "./step.ts";

export type AskOptions = Omit<RunOptions, "signal" | "idempotencyKey" | "onStart">;

/** Turns an agent or session into a step. It returns the answer's text, or the parsed `output_schema` value. */
export function ask<Out>(agent: Talk, options: AskOptions & { output_schema: Schema<Out> }): Flow<string, Out>;
export function ask(agent: Talk, options?: AskOptions & { output_schema?: undefined }): Flow<string, string>;
export function ask(agent: Talk, options: AskOptions): Flow<string, unknown>;
export function ask(agent: Talk, options: AskOptions = {}): Flow<string, unknown> {
  return async (input, context = {}) => {
    const { signal, onApproval, onEvent } = context;
    const run = await runOnce(agent, input, { signal, onApproval, onEvent, ...options }, context);
    return options.output_schema ? run.output_json : (run.output ?? "");
  };
}

/** An idempotency key always maps to the same run, so a replacement run's key includes the failed run's id. */
async function runOnce(agent: Talk, input: string, options: RunOptions, context: Context): Promise<SucceededRun> {
  if (!context.key) return agent.run(input, options);
  let replaces: string | undefined;
  for (;;) {
    const idempotencyKey = await digest([context.key, input, replaces]);
    let hadEnded = false;
    function onStart({ replayed, ended_at }: StartedRun): void {
      hadEnded = replayed && ended_at !== null;
    }
    try {
      return await agent.run(input, { ...options, idempotencyKey, onStart });
    } catch (error) {
      if (!(error instanceof RunError && hadEnded && shouldRerun(error, context))) throw error;
      replaces = error.run.id;
    }
  }
}

/** An escalated run waits for a person's decision, which a new run would bypass. */
const shouldRerun = ({ run }: RunError, { expectsFailure }: Context) =>
  run.status === "cancelled" || (!expectsFailure && run.status !== "escalated");

async function digest(parts: unknown[]): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return `compose/${btoa(String.fromCharCode(...new Uint8Array(hash)))}`;
}
