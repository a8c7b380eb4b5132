import { HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { FailedCall } from "../../../models/errors.ts";
import { retryDelay } from "../../../storage/retry.ts";
import { type LoggedStep, type Steps, stepsSince } from "../steps/steps.ts";

// When a run calls a failing provider again, and when it stops. Everything here is pure.

/** A model call starts one step further into the retry policy than other work. */
export const FIRST_DELAY_MS = retryDelay(1);
const MAX_DELAY_MS = { attended: 10_000, unattended: MINUTE_MS };
const OUTAGE_TIMEOUT_MS = { attended: MINUTE_MS, unattended: HOUR_MS };
/** A provider's Retry-After is honoured up to this length, even if a caller is waiting. */
export const MAX_RETRY_AFTER_MS = 10 * MINUTE_MS;
/** A run with fewer tries, because others were ahead of it, keeps its place in the queue. */
const MIN_TRIES = 4;
const MAX_MALFORMED = 4;

/** A run's, or a helper's, failures since its model last answered. */
export interface Failures {
  /** The time of the first failure. */
  since?: number;
  /** Failed calls and failed probes. */
  tries: number;
  /** Those that were charged as estimates. */
  charged: number;
  malformed: number;
  retryAt?: number;
}

export const NO_FAILURES: Failures = { tries: 0, charged: 0, malformed: 0 };

export function addFailure(failures: Failures, call: LoggedStep<"model.discarded">): Failures {
  const { reason, charge, retryAt, at } = call;
  if (reason === "malformed") return { ...failures, malformed: failures.malformed + 1 };
  if (reason !== "transient") return failures;
  const { since = at, tries, charged } = failures;
  return { ...failures, since, retryAt, tries: tries + 1, charged: charged + (charge.estimated ? 1 : 0) };
}

export function failuresOf(steps: Steps, model: string): Failures {
  let failures = NO_FAILURES;
  for (const step of stepsSince(steps, "model.ended")) {
    if (step.kind === "model.discarded" && step.model === model) failures = addFailure(failures, step);
    if (step.kind === "run.waiting" && step.reason === "provider")
      failures = { ...failures, since: failures.since ?? step.at, tries: failures.tries + (step.probed ? 1 : 0) };
  }
  return failures;
}

export interface RetryContext {
  now: number;
  /** From 0 to 1. */
  random: number;
  isUnattended: boolean;
  /** Somebody is reading the run's events, or waiting for its end, at this moment. */
  isFollowed: boolean;
  /** `outage_timeout_s` of the provider or profile. */
  timeoutS?: number;
}

const kindOf = ({ isUnattended }: RetryContext) => (isUnattended ? "unattended" : "attended");

const timeoutOf = (context: RetryContext) =>
  context.timeoutS === undefined ? OUTAGE_TIMEOUT_MS[kindOf(context)] : context.timeoutS * 1000;

export function hasWaitedEnough({ since, tries }: Failures, context: RetryContext): boolean {
  const waited = context.now - (since ?? context.now);
  const hasTried = tries >= MIN_TRIES || context.isFollowed || context.timeoutS !== undefined;
  return waited >= timeoutOf(context) && (hasTried || waited >= OUTAGE_TIMEOUT_MS.unattended);
}

/** The given time, or the end of the run's outage timeout if that comes first. */
export function capAtTimeout(time: number, { since }: Failures, context: RetryContext): number {
  const end = (since ?? context.now) + timeoutOf(context);
  return end > context.now ? Math.min(time, end) : time;
}

/**
 * When to retry after a failure that follows `earlier`, or undefined to give up. Delays double. After a failure that
 * was charged they quadruple and have no ceiling, so an hour of those costs only eight calls.
 */
export function retryTime(
  { fault, billable, retryAfterMs = 0 }: Pick<FailedCall, "fault" | "billable" | "retryAfterMs">,
  earlier: Failures,
  context: RetryContext,
): number | undefined {
  const { now, random } = context;
  if (fault === "malformed") return earlier.malformed + 1 < MAX_MALFORMED ? now : undefined;
  if (fault !== "transient" || hasWaitedEnough({ ...earlier, tries: earlier.tries + 1 }, context)) return undefined;
  if (retryAfterMs > Math.max(MAX_RETRY_AFTER_MS, timeoutOf(context))) return undefined;

  const free = retryDelay(earlier.tries + 1, MAX_DELAY_MS[kindOf(context)]);
  const delay = billable ? Math.max(free, retryDelay(2 * earlier.charged + 1, Infinity)) : free;
  return Math.max(capAtTimeout(now + Math.floor(delay * (0.5 + random / 2)), earlier, context), now + retryAfterMs);
}
