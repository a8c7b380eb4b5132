import { type Failure, failureOf, isHoldfastError } from "../../../contract/errors.ts";
import { budgetFailure } from "../../budget/notices.ts";
import { ASK_AGAIN_MS } from "../../budget/wait-queue.ts";
import { memoize } from "../../methods.ts";
import type { Wait } from "../../tools/tool.ts";
import { failuresOf } from "../model-call/backoff.ts";
import { abandonCall, callModel, type EndStep, receiptFor } from "../model-call/call.ts";
import { type ResolvedModel, resolveModel, withServerInfo } from "../model-call/connection.ts";
import { withOtherLimit } from "../model-call/outcome.ts";
import { isThinkingModel, outputTokensOf } from "../model-call/output-limit.ts";
import { outageKey, resolveTarget, waitForOutage, waitForProvider } from "../model-call/provider-wait.ts";
import type { CallDraft } from "../model-call/quote.ts";
import type { Claim, HelperJob, HelperReport } from "../peers.ts";
import type { HelperBatch } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import type { RunLog } from "../steps/log.ts";
import { appendStep, inAttempt, wake } from "../steps/record.ts";
import { lastOf, type OutputLimit, type RunState } from "../steps/steps.ts";
import { releaseHolds, settle } from "../wallet.ts";
import { helperRequest } from "./helper-request.ts";
import { type BatchItem, itemCallId, itemsOfBatch } from "./items.ts";

/** After this long, an unclaimed job is sent again, and an open call is checked. */
const JOB_TIMEOUT_MS = 5000;

/** Helpers end in bursts, and the Queue takes twenty jobs for about the price of one. */
const JOB_BATCHING_MS = 10;

/** An item's state in memory. After a crash, every unfinished item is checked again. */
interface Progress {
  /** When its job was last sent, or its call last seen alive. */
  seenAt?: number;
  claiming?: boolean;
  /** Set while it waits for a hold. Meanwhile another item takes its place among the `max_concurrent`. */
  notBefore?: number;
}

const progressOf = memoize((_: Attempt) => new Map<number, Progress>());

export const jobOf = ({ record }: RunState, position: number): HelperJob => ({
  kind: "helper",
  run: record.id,
  slot: position,
});

export const helperModel = ({ steps }: RunState): string => lastOf(steps.slice(0, 1), "run.accepted")?.model ?? "";

function limitOf({ steps }: RunState, task: HelperBatch): OutputLimit {
  const reserved = steps.find((step) => step.kind === "batch.reserved");
  return { maxOutputTokens: task.max_output_tokens, thinkingTokens: reserved?.thinkingTokens };
}

export function helperDraft(
  run: RunState,
  task: HelperBatch,
  item: BatchItem,
  target: ResolvedModel,
  limit = limitOf(run, task),
): CallDraft {
  return {
    callId: itemCallId(run.record.id, item),
    target,
    maxOutputTokens: outputTokensOf(limit, isThinkingModel(target), item),
    request: () => helperRequest(task, item.position),
    slot: item.position,
    isReserved: item.tries === 0,
    mayLowerLimit: item.isRaised,
  };
}

/** Keeps `max_concurrent` helpers running, and returns when there may be more to do. */
export async function runHelpers(runtime: Runtime, attempt: Attempt, task: HelperBatch): Promise<Wait | undefined> {
  const { run } = attempt;
  const target = await resolveTarget(runtime, run, helperModel(run));
  const now = runtime.now();
  const progress = progressOf(attempt);
  const stateOf = ({ position }: BatchItem) => progress.get(position) ?? {};
  const unfinished = itemsOfBatch(task, run.steps).filter(({ result }) => !result);
  const readyAt = (item: BatchItem) => Math.max(item.failures.retryAt ?? 0, stateOf(item).notBefore ?? 0);

  const busy = unfinished.filter((item) => item.open || stateOf(item).seenAt !== undefined);
  const silent = busy.filter((item) => !stateOf(item).claiming && now - (stateOf(item).seenAt ?? 0) >= JOB_TIMEOUT_MS);
  const idle = unfinished.filter((item) => !item.open && stateOf(item).seenAt === undefined);
  // During an outage one helper runs at a time, as the probe. If none is running, the batch waits like any run.
  const isDown = runtime.outages.confirmed(outageKey(target)) !== undefined;
  const wait =
    isDown &&
    busy.length === 0 &&
    waitForOutage(runtime, target, { run, failures: failuresOf(run.steps, target.model) });
  if (wait) return { ...wait, probed: true };
  const capacity = (isDown ? 1 : task.max_concurrent) - busy.length;
  const fresh = idle.filter((item) => readyAt(item) <= now).slice(0, Math.max(0, capacity));
  for (const { position } of [...silent, ...fresh]) progress.set(position, { seenAt: now });

  const jobs = [...silent.filter(({ open }) => !open), ...fresh].map(({ position }) => jobOf(run, position));
  await Promise.all([
    // If the Queue is down they are sent again, like any lost message.
    jobs.length > 0 && runtime.peers.sendJobs(jobs).catch(() => {}),
    ...silent.filter(({ open }) => open).map((item) => checkOpenCall(runtime, attempt, task, item)),
  ]);

  const nextRetry = Math.min(...idle.map(readyAt).filter((time) => time > now));
  if (!attempt.woken) await runtime.signals.wake.next(run.record.id, Math.min(JOB_TIMEOUT_MS, nextRetry - now));
  if (idle.length > fresh.length) await runtime.signals.status.next(run.record.id, JOB_BATCHING_MS);
  return undefined;
}

/** A helper whose object has been reset will never report, so its call is charged and made again. */
async function checkOpenCall(runtime: Runtime, attempt: Attempt, task: HelperBatch, { position, open }: BatchItem) {
  const { run } = attempt;
  const isAlive = await runtime.peers.isCalling(jobOf(run, position)).catch(() => true);
  if (isAlive || !open || itemsOfBatch(task, run.steps)[position]?.open !== open) return;
  inAttempt(runtime, attempt, () => abandonCall(runtime, run, open, "interrupted"));
  releaseItem(runtime, run, position);
}

/** Lets a helper make a job's call: only if the job was sent, only once, and never after the batch has ended. */
export async function claimJob(runtime: Runtime, job: HelperJob): Promise<Claim | null> {
  const attempt = runtime.attempts.get(job.run);
  const progress = attempt && progressOf(attempt).get(job.slot);
  const found = findItem(runtime.log, job);
  if (!attempt || !found || progress?.seenAt === undefined || progress.claiming || found.item.open || runtime.paused())
    return null;

  const { run, task, item } = found;
  progress.claiming = true;
  try {
    const target = await resolveModel(runtime, helperModel(run));
    const caller = { run, failures: item.failures, callId: itemCallId(job.run, item), signal: attempt.signal };
    const wait = await waitForProvider(runtime, target, caller);
    if (wait) {
      releaseItem(runtime, run, item.position);
      return null;
    }
    let claim: Claim | null = null;
    const draft = helperDraft(run, task, item, await withServerInfo(runtime, target));
    const answer = await callModel(runtime, attempt, draft, async ({ start, connection, body }) => {
      claim = { callId: start.callId, connection, body };
      return undefined;
    });
    if (answer.kind === "granted") return claim;
    if (answer.kind === "refused") failItem(runtime, job, budgetFailure(answer.shortfall));
    else
      releaseItem(runtime, run, item.position, answer.kind === "wait" ? runtime.now() + ASK_AGAIN_MS / 10 : undefined);
  } catch (error) {
    // Anything else, such as `Fleet` being unreachable, leaves the job to be sent again.
    if (isHoldfastError(error)) failItem(runtime, job, failureOf(error));
  } finally {
    progress.claiming = false;
  }
  return null;
}

/** A report that arrives twice, or after the call was abandoned, is dropped. */
export function finishJob(runtime: Runtime, { job, callId, outcome }: HelperReport): void {
  const found = findItem(runtime.log, job);
  const start = found?.item.open;
  if (!found || start?.callId !== callId) return;
  const { run, task, item } = found;
  const storeEnd = (step: EndStep) =>
    appendStep(runtime, run, withOtherLimit(step, start, limitOf(run, task), item) ?? step);
  const receipt = receiptFor(runtime, run, { start, outcome, earlier: item.failures, storeEnd });
  runtime.db.transaction(() => settle(runtime, run, receipt));
  releaseItem(runtime, run, job.slot);
}

/** A job from the dead-letter queue fails its item, unless a copy of the job is being claimed right now. */
export function failJob(runtime: Runtime, job: HelperJob, error: Failure): void {
  const attempt = runtime.attempts.get(job.run);
  if (!attempt || !progressOf(attempt).get(job.slot)?.claiming) failItem(runtime, job, error);
}

/** Fails one item and releases its hold, unless its call has been sent after all. */
function failItem(runtime: Runtime, job: HelperJob, error: Failure): void {
  const found = findItem(runtime.log, job);
  if (!found || found.item.open) return;
  const { run, item } = found;
  runtime.db.transaction(() => {
    appendStep(runtime, run, { kind: "slot.failed", slot: job.slot, error });
    releaseHolds(runtime, [itemCallId(job.run, item)]);
  });
  releaseItem(runtime, run, job.slot);
}

/** The job's item, if it is unfinished and so is its batch. */
function findItem(log: RunLog, job: HelperJob): { run: RunState; task: HelperBatch; item: BatchItem } | undefined {
  const run = log.unfinished.has(job.run) ? log.load(job.run) : undefined;
  const task = run?.request.task;
  if (!run || task?.kind !== "helpers") return undefined;
  const item = itemsOfBatch(task, run.steps)[job.slot];
  return item && !item.result ? { run, task, item } : undefined;
}

function releaseItem(runtime: Runtime, { record }: RunState, position: number, notBefore?: number): void {
  const attempt = runtime.attempts.get(record.id);
  if (attempt) progressOf(attempt).set(position, { notBefore });
  wake(runtime, record.id);
}
