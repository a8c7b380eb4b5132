import { ApiError, RunError } from "../client/index.ts";
import { mayPass, pause } from "../client/retry.ts";
import { type Context, checkCount, type Flow, FlowError, perform, type Step } from "./step.ts";

/** Somebody has stopped the work, or its run may still be going. Another try would defy them, or do it twice. */
function endsTheFlow(error: unknown, { signal }: Context): boolean {
  if (error instanceof RunError && error.run.status === "cancelled") return true;
  if (error instanceof ApiError && error.code === "not_cancelled") return true;
  return Boolean(signal?.aborted) || (mayPass(error) && error.code !== "too_many_queued");
}

/** The output of the first step that does not fail. If all do, an `AggregateError` has their errors in order. */
export function fallback<In, Out>(...steps: [Step<In, Out>, ...Step<In, Out>[]]): Flow<In, Out> {
  return async (input, context = {}) => {
    const errors: unknown[] = [];
    for (const [place, step] of steps.entries()) {
      const expectsFailure = context.expectsFailure || place < steps.length - 1;
      try {
        return await perform(step, input, { ...context, expectsFailure }, place);
      } catch (error) {
        if (endsTheFlow(error, context)) throw error;
        errors.push(error);
      }
    }
    throw new AggregateError(errors, `Every alternative failed. The last: ${String(errors.at(-1))}`);
  };
}

export interface RetryOptions {
  /** With the first; three by default. */
  attempts?: number;
  /** The first pause, a second by default. It doubles, and chance takes up to half of each away. */
  delayMs?: number;
  /** Thirty seconds by default. */
  maxDelayMs?: number;
  /** By default, all but a refused request, a cap and an escalation. */
  when?(error: unknown): boolean;
}

function mayGoBetter(error: unknown): boolean {
  if (error instanceof ApiError) return error.code === "agent_busy" || error.code === "too_many_queued";
  return !(error instanceof RunError && (error.code === "budget_exceeded" || error.run.status === "escalated"));
}

/** Tries a step again, with fresh runs, and throws its last error. */
export function retry<In, Out>(step: Step<In, Out>, options: RetryOptions = {}): Flow<In, Out> {
  const { attempts = 3, delayMs = 1000, maxDelayMs = 30_000, when = mayGoBetter } = options;
  checkCount("attempts", attempts);
  return async (input, context = {}) => {
    for (let attempt = 1; attempt < attempts; attempt++) {
      try {
        return await perform(step, input, { ...context, expectsFailure: true }, attempt);
      } catch (error) {
        if (endsTheFlow(error, context) || !when(error)) throw error;
      }
      await pause(Math.min(delayMs * 2 ** (attempt - 1), maxDelayMs) * (1 - Math.random() / 2), context.signal);
    }
    return perform(step, input, context, attempts);
  };
}

/** Makes a failure of an output for which `isBad` gives true, or a reason. */
export function failsWhen<In, Out>(step: Step<In, Out>, isBad: Step<Out, boolean | string | undefined>): Flow<In, Out> {
  return async (input, context = {}) => {
    const output = await perform(step, input, context, "step");
    const verdict = await perform(isBad, output, context, "check");
    if (!verdict) return output;
    throw new FlowError("rejected", verdict === true ? "The output did not pass its check." : verdict, output);
  };
}
