import { isApiError } from "../client/api-error.ts";
import { ApiError, RunError } from "../client/index.ts";
import { isTransient, pause } from "../client/retry.ts";
import { type Context, checkCount, type Flow, FlowError, runStep, type Step } from "./step.ts";

/** The work was cancelled, or its run may still be running. A retry would undo the cancellation or run it twice. */
function isFatal(error: unknown, { signal }: Context): boolean {
  if (error instanceof RunError && error.run.status === "cancelled") return true;
  if (isApiError(error, "not_cancelled")) return true;
  return Boolean(signal?.aborted) || (isTransient(error) && error.code !== "too_many_queued");
}

/** Returns the output of the first step that succeeds. If all fail, throws their errors in an `AggregateError`. */
export function fallback<In, Out>(...steps: [Step<In, Out>, ...Step<In, Out>[]]): Flow<In, Out> {
  return async (input, context = {}) => {
    const errors: unknown[] = [];
    for (const [index, step] of steps.entries()) {
      const expectsFailure = context.expectsFailure || index < steps.length - 1;
      try {
        return await runStep(step, input, { ...context, expectsFailure }, index);
      } catch (error) {
        if (isFatal(error, context)) throw error;
        errors.push(error);
      }
    }
    throw new AggregateError(errors, `Every alternative failed. Last error: ${String(errors.at(-1))}`);
  };
}

export interface RetryOptions {
  /** The total number of attempts. Defaults to 3. */
  attempts?: number;
  /** The first delay. Defaults to one second. Each delay doubles, and jitter shortens it by up to half. */
  delayMs?: number;
  /** Defaults to 30 seconds. */
  maxDelayMs?: number;
  /** Which errors to retry. Defaults to all except a rejected request, an exceeded cap and an escalation. */
  when?(error: unknown): boolean;
}

function isRetryable(error: unknown): boolean {
  if (error instanceof ApiError) return error.code === "agent_busy" || error.code === "too_many_queued";
  return !(error instanceof RunError && (error.code === "budget_exceeded" || error.run.status === "escalated"));
}

/** Retries a step with new runs. Throws the last error if every attempt fails. */
export function retry<In, Out>(step: Step<In, Out>, options: RetryOptions = {}): Flow<In, Out> {
  const { attempts = 3, delayMs = 1000, maxDelayMs = 30_000, when = isRetryable } = options;
  checkCount("attempts", attempts);
  return async (input, context = {}) => {
    for (let attempt = 1; attempt < attempts; attempt++) {
      try {
        return await runStep(step, input, { ...context, expectsFailure: true }, attempt);
      } catch (error) {
        if (isFatal(error, context) || !when(error)) throw error;
      }
      await pause(Math.min(delayMs * 2 ** (attempt - 1), maxDelayMs) * (1 - Math.random() / 2), context.signal);
    }
    return runStep(step, input, context, attempts);
  };
}

/** Fails the step if `isBad` returns true or a reason for its output. */
export function failsWhen<In, Out>(step: Step<In, Out>, isBad: Step<Out, boolean | string | undefined>): Flow<In, Out> {
  return async (input, context = {}) => {
    const output = await runStep(step, input, context, "step");
    const verdict = await runStep(isBad, output, context, "check");
    if (!verdict) return output;
    throw new FlowError("rejected", verdict === true ? "The output did not pass its check." : verdict, output);
  };
}
