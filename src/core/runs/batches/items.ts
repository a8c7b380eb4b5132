import type { Failure } from "../../../contract/errors.ts";
import type { SlotResult } from "../../../contract/runs.ts";
import { toDollars } from "../../budget/money.ts";
import { failureOfCall, isFinalFailure, turnProblem } from "../loop/failures.ts";
import { addFailure, type Failures, NO_FAILURES } from "../model-call/backoff.ts";
import type { LimitHistory } from "../model-call/output-limit.ts";
import type { Delegations, HelperBatch } from "../request.ts";
import { projection } from "../steps/projection.ts";
import { childrenOf, textOf } from "../steps/queries.ts";
import {
  type CallEnd,
  type CallStartStep,
  type LoggedStep,
  lastOf,
  type RunResult,
  type RunState,
  type Steps,
} from "../steps/steps.ts";
import { citesSources, sourcesOf } from "./helper-request.ts";

/** A helper fails after this many interruptions, as a run does. */
const MAX_INTERRUPTIONS = 3;

/** One prompt of a batch of helpers. */
export interface BatchItem extends LimitHistory {
  position: number;
  /** Calls that have been sent for it. */
  tries: number;
  interruptions: number;
  open?: CallStartStep;
  failures: Failures;
  nanos: number;
  result?: { output: string | null; error: Failure | null };
}

/** The id of an item's next call and its hold. */
export const itemCallId = (runId: string, { position, tries }: Pick<BatchItem, "position" | "tries">): string =>
  `${runId}/${position}.${tries + 1}`;

const progressOf = projection(
  () => new Map<number, BatchItem>(),
  (items, step: LoggedStep) => {
    if ("slot" in step && step.slot !== undefined)
      items.set(step.slot, applyStep(items.get(step.slot) ?? newItem(step.slot), step));
  },
);

const newItem = (position: number): BatchItem => ({
  position,
  tries: 0,
  interruptions: 0,
  failures: NO_FAILURES,
  nanos: 0,
});

export function itemsOfBatch(task: HelperBatch, steps: Steps): BatchItem[] {
  const progress = progressOf(steps);
  return task.prompts.map((_, position) => progress.get(position) ?? newItem(position));
}

/** Returns a copy, so that an item that a caller holds does not change. */
function applyStep(item: BatchItem, step: LoggedStep): BatchItem {
  switch (step.kind) {
    case "slot.failed":
      return { ...item, result: { output: null, error: step.error } };
    case "model.started":
      return { ...item, tries: item.tries + 1, open: step };
    case "model.ended":
      return { ...withCallEnd(item, step), result: { output: textOf(step.parts), error: turnProblem(step) ?? null } };
    case "model.discarded":
      return applyDiscard(withCallEnd(item, step), step);
    default:
      return item;
  }
}

const withCallEnd = (item: BatchItem, { charge }: CallEnd): BatchItem => ({
  ...item,
  open: undefined,
  nanos: item.nanos + charge.nanos,
});

function applyDiscard(item: BatchItem, call: LoggedStep<"model.discarded">): BatchItem {
  if (isFinalFailure(call)) return { ...item, result: { output: null, error: failureOfCall(call) } };
  const interruptions = item.interruptions + (call.reason === "interrupted" ? 1 : 0);
  const isRaised = item.isRaised || call.reason === "truncated";
  const mostTokens = call.mostTokens ?? item.mostTokens;
  if (interruptions < MAX_INTERRUPTIONS)
    return { ...item, interruptions, isRaised, mostTokens, failures: addFailure(item.failures, call) };
  const message = `This helper was interrupted ${MAX_INTERRUPTIONS} times. Ask it again.`;
  return { ...item, interruptions, result: { output: null, error: { code: "too_many_attempts", message } } };
}

type Result = Omit<SlotResult, "error"> & { error: Failure | null };

/** A batch's results so far, in the order asked. Items left unfinished at its end get the batch's status and error. */
export function resultsOf({ request: { task }, steps }: RunState): Result[] {
  if (task.kind === "conversation" || task.kind === "procedure") return [];
  const end = lastOf(steps, "run.ended");
  const results = task.kind === "helpers" ? helperResults(task, steps) : delegationResults(task, steps);
  return results.map((result) =>
    end && isUnfinished(result) ? { ...result, status: end.status, error: end.error } : result,
  );
}

function helperResults(task: HelperBatch, steps: Steps): Result[] {
  return itemsOfBatch(task, steps).map(({ position, open, result, nanos }) => {
    const sources = sourcesOf(task, position);
    const output = result?.output ?? null;
    return {
      status: result ? (result.error ? "failed" : "succeeded") : open ? "running" : "queued",
      output,
      error: result?.error ?? null,
      cost_usd: toDollars(nanos),
      ...(sources.length > 0 && { sources, provenance_preserved: citesSources(output ?? "", sources) }),
    };
  });
}

function delegationResults(task: Delegations, steps: Steps): Result[] {
  const children = childrenOf(steps);
  return task.delegations.map(({ agent }, position) => {
    const { start, report } = children[position] ?? {};
    const status = report?.status ?? (start ? "running" : "queued");
    return {
      agent,
      run_id: start?.id,
      status,
      output: report?.output ?? null,
      error: report?.error ?? null,
      cost_usd: toDollars(report?.nanos ?? 0),
    };
  });
}

const isUnfinished = ({ status }: Result) => status === "queued" || status === "running";

/** A batch succeeds only if every item does, and otherwise has the first failure's code. Undefined until all end. */
export function batchResult(results: Result[]): RunResult | undefined {
  if (results.some(isUnfinished)) return undefined;
  const failures = results.filter(({ status }) => status !== "succeeded");
  const [first] = failures;
  if (!first) return { status: "succeeded", error: null };
  const cause = first.error ?? { code: "tool_failed", message: `It ended as ${first.status}.` };
  const message = `${failures.length} of ${results.length} did not succeed. The first: ${cause.message}`;
  return { status: "failed", error: { ...cause, message } };
}
