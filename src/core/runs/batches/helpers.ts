import { type Failure, failureOf, isHoldfastError } from "../../../contract/errors.ts";
import { budgetFailure } from "../../budget/notices.ts";
import { ASK_AGAIN_MS } from "../../budget/wait-queue.ts";
import type { Wait } from "../../tools/tool.ts";
import type { Claim, HelperJob, HelperReport } from "../messages.ts";
import { failuresOf } from "../model-call/backoff.ts";
import { abandonCall, callModel, type EndStep, receiptFor } from "../model-call/call.ts";
import { type ResolvedModel, resolveModel, withServerInfo } from "../model-call/connection.ts";
import { withOtherLimit } from "../model-call/outcome.ts";
import { outputTokensOf, thinks } from "../model-call/output-limit.ts";
import { outageKey, resolveTarget, waitForOutage, waitForProvider } from "../model-call/provider-wait.ts";
import type { Draft } from "../model-call/quote.ts";
import type { HelperBatch } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { appendStep, transact, wake } from "../steps/record.ts";
import { lastOf, type OutputLimit, type RunState } from "../steps/steps.ts";
import { releaseHolds, settle } from "../wallet.ts";
import { helperRequest } from "./helper-request.ts";
import { type BatchItem, itemCallId, itemsOfBatch } from "./items.ts";

/** After this long, an unclaimed job is sent again, and an open call is checked. */
const PATIENCE_MS = 5000;

/** Helpers end in bursts, and the Queue takes twenty jobs for about the price of one. */
const GATHER_MS = 10;

/** An item's state in memory. After a crash, every unfinished item is checked again. */
interface Progress {
  /** When its job was last sent, or its call last seen alive. */
  heardAt?: number;
  claiming?: boolean;
  /** Set while it waits for a hold. Meanwhile another item takes its place among the `max_concurrent`. */
  notBefore?: number;
}

const progressByAttempt = new WeakMap<Attempt, Map<number, Progress>>();

function progressOf(attempt: Attempt): Map<number, Progress> {
  const progress = progressByAttempt.get(attempt) ?? new Map<number, Progress>();
  progressByAttempt.set(attempt, progress);
  return progress;
}

export const jobOf = ({ head }: RunState, slot: number): HelperJob => ({ kind: "helper", run: head.id, slot });

export const helperModel = ({ steps }: RunState): string => lastOf(steps.slice(0, 1), "run.accepted")?.model ?? "";

function limitOf({ steps }: RunState, task: HelperBatch): OutputLimit {
  const reserved = steps.find((step) => step.kind === "batch.reserved");
  return { maxOutputTokens: task.max_output_tokens, thinkingTokens: reserved?.thinkingTokens };
}

export function helperDraft(
  run: RunState,
  task: HelperBatch,
  slot: BatchItem,
  target: ResolvedModel,
  limit = limitOf(run, task),
): Draft {
  return {
    callId: itemCallId(run.head.id, slot),
    target,
    maxOutputTokens: outputTokensOf(limit, thinks(target), slot),
    request: () => helperRequest(task, slot.position),
    slot: slot.position,
    isReserved: slot.tries === 0,
    mayLowerLimit: slot.isRaised,
  };
}

/** Keeps `max_concurrent` helpers running, and returns when there may be more to do. */
export async function workHelpers(runtime: Runtime, attempt: Attempt, task: HelperBatch): Promise<Wait | undefined> {
  const { run } = attempt;
  const target = await resolveTarget(runtime, run, helperModel(run));
  const now = runtime.now();
  const progress = progressOf(attempt);
  const of = ({ position }: BatchItem) => progress.get(position) ?? {};
  const unfinished = itemsOfBatch(task, run.steps).filter(({ result }) => !result);
  const readyAt = (slot: BatchItem) => Math.max(slot.failures.retryAt ?? 0, of(slot).notBefore ?? 0);

  const busy = unfinished.filter((slot) => slot.open || of(slot).heardAt !== undefined);
  const silent = busy.filter((slot) => !of(slot).claiming && now - (of(slot).heardAt ?? 0) >= PATIENCE_MS);
  const idle = unfinished.filter((slot) => !slot.open && of(slot).heardAt === undefined);
  // During an outage one helper runs at a time, as the probe. If none is running, the batch waits like any run.
  const isDown = runtime.outages.confirmed(outageKey(target)) !== undefined;
  const wait =
    isDown &&
    busy.length === 0 &&
    waitForOutage(runtime, target, { run, failures: failuresOf(run.steps, target.model) });
  if (wait) return { ...wait, probed: true };
  const places = (isDown ? 1 : task.max_concurrent) - busy.length;
  const fresh = idle.filter((slot) => readyAt(slot) <= now).slice(0, Math.max(0, places));
  for (const { position } of [...silent, ...fresh]) progress.set(position, { heardAt: now });

  const jobs = [...silent.filter(({ open }) => !open), ...fresh].map(({ position }) => jobOf(run, position));
  await Promise.all([
    // If the Queue is down they are sent again, like any lost message.
    jobs.length > 0 && runtime.peers.sendJobs(jobs).catch(() => {}),
    ...silent.filter(({ open }) => open).map((slot) => askAfter(runtime, attempt, task, slot)),
  ]);

  const nextRetry = Math.min(...idle.map(readyAt).filter((time) => time > now));
  if (!attempt.woken) await runtime.signals.wake.next(run.head.id, Math.min(PATIENCE_MS, nextRetry - now));
  if (idle.length > fresh.length) await runtime.signals.status.next(run.head.id, GATHER_MS);
  return undefined;
}

/** A helper whose object has been reset will never report, so its call is charged and made again. */
async function askAfter(
  runtime: Runtime,
  attempt: Attempt,
  task: HelperBatch,
  { position, open }: BatchItem,
): Promise<void> {
  const { run } = attempt;
  const isAlive = await runtime.peers.isCalling(jobOf(run, position)).catch(() => true);
  if (isAlive || !open || itemsOfBatch(task, run.steps)[position]?.open !== open) return;
  transact(runtime, attempt, () => abandonCall(runtime, run, open, "interrupted"));
  release(runtime, run, position);
}

/** Lets a helper make a job's call: only if the job was sent, only once, and never after the batch has ended. */
export async function claimJob(runtime: Runtime, job: HelperJob): Promise<Claim | null> {
  const attempt = runtime.attempts.get(job.run);
  const progress = attempt && progressOf(attempt).get(job.slot);
  const found = find(runtime, job);
  if (!attempt || !found || progress?.heardAt === undefined || progress.claiming || found.slot.open || runtime.paused())
    return null;

  const { run, task, slot } = found;
  progress.claiming = true;
  try {
    const target = await resolveModel(runtime, helperModel(run));
    const caller = { run, failures: slot.failures, callId: itemCallId(job.run, slot), signal: attempt.signal };
    const wait = await waitForProvider(runtime, target, caller);
    if (wait) {
      release(runtime, run, slot.position);
      return null;
    }
    let claim: Claim | null = null;
    const draft = helperDraft(run, task, slot, await withServerInfo(runtime, target));
    const answer = await callModel(runtime, attempt, draft, async ({ start, connection, body }) => {
      claim = { callId: start.callId, connection, body };
      return undefined;
    });
    if (answer.kind === "granted") return claim;
    if (answer.kind === "refused") failSlot(runtime, job, budgetFailure(answer.shortfall));
    else release(runtime, run, slot.position, answer.kind === "wait" ? runtime.now() + ASK_AGAIN_MS / 10 : undefined);
  } catch (error) {
    // Anything else, such as `Fleet` being unreachable, leaves the job to be sent again.
    if (isHoldfastError(error)) failSlot(runtime, job, failureOf(error));
  } finally {
    progress.claiming = false;
  }
  return null;
}

/** A report that arrives twice, or after the call was abandoned, is dropped. */
export function finishJob(runtime: Runtime, { job, callId, outcome }: HelperReport): void {
  const found = find(runtime, job);
  const start = found?.slot.open;
  if (!found || start?.callId !== callId) return;
  const { run, task, slot } = found;
  const record = (step: EndStep) =>
    appendStep(runtime, run, withOtherLimit(step, start, limitOf(run, task), slot) ?? step);
  const receipt = receiptFor(runtime, run, { start, outcome, earlier: slot.failures, record });
  runtime.db.transaction(() => settle(runtime, run, receipt));
  release(runtime, run, job.slot);
}

/** A job from the dead-letter queue fails its item, unless a copy of the job is being claimed right now. */
export function failJob(runtime: Runtime, job: HelperJob, error: Failure): void {
  const attempt = runtime.attempts.get(job.run);
  if (!attempt || !progressOf(attempt).get(job.slot)?.claiming) failSlot(runtime, job, error);
}

/** Fails one item and releases its hold, unless its call has been sent after all. */
function failSlot(runtime: Runtime, job: HelperJob, error: Failure): void {
  const found = find(runtime, job);
  if (!found || found.slot.open) return;
  const { run, slot } = found;
  runtime.db.transaction(() => {
    appendStep(runtime, run, { kind: "slot.failed", slot: job.slot, error });
    releaseHolds(runtime, [itemCallId(job.run, slot)]);
  });
  release(runtime, run, job.slot);
}

/** The job's item, if it is unfinished and so is its batch. */
function find(
  { log }: Pick<Runtime, "log">,
  job: HelperJob,
): { run: RunState; task: HelperBatch; slot: BatchItem } | undefined {
  const run = log.unfinished.has(job.run) ? log.load(job.run) : undefined;
  const task = run?.request.task;
  if (!run || task?.kind !== "helpers") return undefined;
  const slot = itemsOfBatch(task, run.steps)[job.slot];
  return slot && !slot.result ? { run, task, slot } : undefined;
}

function release(runtime: Runtime, { head }: RunState, slot: number, notBefore?: number): void {
  const attempt = runtime.attempts.get(head.id);
  if (attempt) progressOf(attempt).set(slot, { notBefore });
  wake(runtime, head.id);
}
