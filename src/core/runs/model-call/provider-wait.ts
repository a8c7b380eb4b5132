import { HoldfastError } from "../../../contract/errors.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { type FailedCall, unreachableMessage } from "../../../models/errors.ts";
import { calledModel } from "../../../models/route.ts";
import { isReachable } from "../../../models/server-info.ts";
import type { CallOutcome } from "../../../models/types.ts";
import { isUnattended, type WithFeatureHooks } from "../../hooks.ts";
import type { Wait } from "../../tools/tool.ts";
import { specOf } from "../pins.ts";
import type { Runtime } from "../runtime.ts";
import { mayWaitFor } from "../scheduling/waits.ts";
import { wake } from "../steps/record.ts";
import type { CallStart, CallStartStep, RunState } from "../steps/steps.ts";
import {
  capAtTimeout,
  type Failures,
  FIRST_DELAY_MS,
  hasWaitedEnough,
  type RetryContext,
  retryTime,
} from "./backoff.ts";
import { type ResolvedModel, resolveModel } from "./connection.ts";
import type { Prober } from "./outages.ts";

// Keeps an agent's runs from calling a provider that is down, and resumes them when it is back.

/** Waiting runs wake at random times, about one per second, so a long queue causes no more work than a short one. */
const SPREAD_MS = { perRun: 1000, most: 5 * MINUTE_MS };

const UNREACHABLE = { kind: "failed", fault: "transient", billable: false, usage: null, isUnreachable: true } as const;

export type ProviderWait = Wait & { until: number };

/** A change of the provider's address gives another key, so an owner's fix applies at once. */
export const outageKey = (target: Pick<CallStart, "model" | "tuning">): string =>
  `${calledModel(target)} ${target.tuning?.server ?? ""}`;

export function retryContext(
  runtime: WithFeatureHooks & Pick<Runtime, "now" | "random" | "signals">,
  run: RunState,
  timeoutS?: number,
): RetryContext {
  const { now, random, signals } = runtime;
  const isFollowed = [signals.status, signals.step, signals.urgent].some((signal) => signal.isAwaited(run.record.id));
  return { now: now(), random: random(), isUnattended: isUnattended(runtime, run.request), isFollowed, timeoutS };
}

/** An agent learns of new settings when it asks for a hold, which a run that waits for its provider does not do. */
export async function resolveTarget(runtime: Runtime, run: RunState, model: string): Promise<ResolvedModel> {
  const spec = specOf(runtime, run.request);
  const target = await resolveModel(runtime, model, spec);
  if (!runtime.outages.confirmed(outageKey(target))) return target;
  await runtime.fleet.refresh();
  return resolveModel(runtime, model, spec);
}

interface Caller extends Prober {
  run: RunState;
  failures: Failures;
}

/**
 * What a call has to wait for, because its model is failing. Undefined if it may be sent, which makes it the probe if
 * there is an outage. Throws `provider_error` once its run has waited long enough.
 */
export async function waitForProvider(
  runtime: Runtime,
  target: ResolvedModel,
  caller: Caller,
): Promise<ProviderWait | undefined> {
  const { outages } = runtime;
  const { run, failures, callId, signal } = caller;
  const { connection } = target;
  const key = outageKey(target);
  const isHttp = "baseUrl" in connection;
  if (isHttp && !outages.confirmed(key)) await outages.afterFirstCall(key, callId);
  const wait = waitForOutage(runtime, target, caller);
  const outage = outages.confirmed(key);
  if (wait || !outage) return wait;

  outages.beginProbe(key, { callId, signal });
  const startedAt = runtime.now();
  if (!isHttp || outage.freeProbesUntil <= startedAt) return undefined;
  const isUp = await isReachable(connection, runtime.fetch);
  signal.throwIfAborted();
  if (isUp) return undefined;

  const message = unreachableMessage(connection);
  const failure: FailedCall = { ...UNREACHABLE, message };
  outages.recordFailure(key, failure, { startedAt, isFirstOfRun: failures.tries === 0 });
  const until = retryTime(failure, failures, retryContext(runtime, run, target.outageTimeoutS));
  if (until === undefined) throw new HoldfastError("provider_error", message);
  return { reason: "provider", message, until, probed: true };
}

/** Like `waitForProvider`, but uses only what is already known and sends no probe. */
export function waitForOutage(
  runtime: Runtime,
  target: ResolvedModel,
  { run, failures, callId }: Pick<Caller, "run" | "failures"> & { callId?: string },
): ProviderWait | undefined {
  const key = outageKey(target);
  const outage = runtime.outages.confirmed(key);
  const isProbing = runtime.outages.isProbing(key, callId);
  if (!outage || (outage.until <= runtime.now() && !isProbing)) return undefined;

  const context = retryContext(runtime, run, target.outageTimeoutS);
  // A wait that the provider has asked for is honoured in full, if the run still had time when it began.
  const asOf = { ...context, now: outage.isRequested ? outage.failedAt : context.now };
  if (!isProbing && hasWaitedEnough(failures, asOf)) throw new HoldfastError("provider_error", outage.message);
  const spread = Math.min(runtime.log.unfinished.size * SPREAD_MS.perRun, SPREAD_MS.most);
  const nextProbe = isProbing ? context.now + 2 * FIRST_DELAY_MS : outage.until;
  return {
    reason: "provider",
    message: `Calls to ${calledModel(target)} are failing, so this one waits until it is back. ${outage.message}`,
    until: capAtTimeout(Math.ceil(nextProbe + context.random * spread), failures, context),
  };
}

/** Call it outside a transaction. `earlier` are the failures before this call. */
export function recordOutcome(runtime: Runtime, start: CallStartStep, outcome: CallOutcome, earlier: Failures) {
  const key = outageKey(start);
  if (outcome.kind === "failed" && outcome.fault === "transient")
    runtime.outages.recordFailure(key, outcome, { startedAt: start.at, isFirstOfRun: earlier.tries === 0 });
  else if (runtime.outages.recordAnswer(key)) wakeWaitingRuns(runtime);
}

export function recordFirstOutput(runtime: Runtime, start: CallStart): void {
  if (runtime.outages.recordStreaming(outageKey(start))) wakeWaitingRuns(runtime);
}

function wakeWaitingRuns(runtime: Runtime): void {
  const { log, now } = runtime;
  for (const record of log.unfinished.values()) {
    const hasTimer = record.status === "waiting" && record.wakeAt !== null && record.wakeAt > now();
    if (hasTimer && mayWaitFor(log, record, "provider")) wake(runtime, record.id);
  }
}
