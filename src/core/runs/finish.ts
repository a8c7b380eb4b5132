import { type Failure, stackOf } from "../../contract/errors.ts";
import type { Database } from "../../storage/database.ts";
import { failedResult, UNKNOWN_OUTCOME } from "../tools/pipeline.ts";
import { voidApprovals } from "./approvals/decide.ts";
import { pendingApprovals } from "./approvals/state.ts";
import { notifyChildren, reportToParent } from "./children.ts";
import { abandonCall } from "./model-call/call.ts";
import type { Runtime } from "./runtime.ts";
import { releaseMemoryLease } from "./scheduling/memory-limit.ts";
import { forwardMessages } from "./steer.ts";
import { childrenOf, nextCallId, openCalls, toolCallsOf } from "./steps/queries.ts";
import { appendStep, publishRun, setStatus } from "./steps/record.ts";
import { lastOf, type RunResult, type RunState } from "./steps/steps.ts";
import { releaseHolds } from "./wallet.ts";

export const CANCELLED: RunResult = {
  status: "cancelled",
  error: { code: "cancelled", message: "The run was cancelled." },
};

export const TIMED_OUT: RunResult = {
  status: "timed_out",
  error: { code: "timed_out", message: "The run did not end in time. Raise `timeout_s`, or give it a smaller task." },
};

/** A run that a cap stops before its first call is `skipped`. Any other error makes it `failed`. */
export function resultForError({ steps }: RunState, error: Failure): RunResult {
  const hasStarted =
    lastOf(steps, "model.started") ??
    childrenOf(steps).some(({ start, report }) => start.trigger !== "compaction" || report?.status !== "skipped");
  return { status: error.code === "budget_exceeded" && !hasStarted ? "skipped" : "failed", error };
}

/**
 * Gives a run its final status, once. The same transaction settles its open calls, releases its holds and notifies its
 * children and its parent, so that no crash can leave one done without the others.
 */
export function endRun(runtime: Runtime, run: RunState, result: RunResult): void {
  const { db } = runtime;
  if (run.record.endedAt !== null) return;

  const stages = stagesOfEnding(runtime, run, result);
  try {
    db.transaction(() => {
      for (const stage of stages) stage();
    });
  } catch (error) {
    // Success is all or nothing. Any other status must be reached even if the run's data makes a stage fail.
    if (result.status === "succeeded") throw error;
    db.transaction(() => {
      for (const stage of stages) runOrSkip(db, run, stage);
    });
    if (run.record.endedAt === null) throw error;
  }

  db.afterCommit(() => {
    releaseAttempt(runtime, run);
    void runtime.fleet.flush();
  });
}

function stagesOfEnding(runtime: Runtime, run: RunState, result: RunResult): (() => void)[] {
  const { status, error, output } = result;
  return [
    () => {
      if (run.request.task.kind === "conversation" && status !== "succeeded")
        releaseHolds(runtime, [nextCallId(run.record.id, run.steps)]);
      for (const start of openCalls(run.steps)) abandonCall(runtime, run, start, "stopped");
    },
    () => voidApprovals(runtime, run),
    () => closeOpenToolCalls(runtime, run),
    () => forwardMessages(runtime, run, result),
    () => {
      const { at } = appendStep(runtime, run, { kind: "run.ended", status, error, output });
      setStatus(runtime, run, { status, endedAt: at });
    },
    () => publishRun(runtime, run),
    () => notifyChildren(runtime, run, "cancel"),
    () => reportToParent(runtime, run),
    ...runtime.featureHooks.map((hook) => () => hook.onEnded?.(run)),
  ];
}

function runOrSkip(db: Database, run: RunState, stage: () => void): void {
  try {
    db.transaction(stage);
  } catch (error) {
    console.error({ event: "run.ended_in_part", run_id: run.record.id, error: stackOf(error) });
  }
}

/** Ends the attempt on a run, if there is one, and releases its place among `max_concurrent_runs` and its memory. */
export function releaseAttempt(
  { attempts, log, signals, scheduleWork }: Pick<Runtime, "attempts" | "log" | "scheduleWork" | "signals">,
  run: RunState,
): void {
  const { id } = run.record;
  attempts.get(id)?.abort();
  attempts.delete(id);
  log.release(run);
  releaseMemoryLease(id);
  signals.wake.notify(id);
  scheduleWork();
}

function closeOpenToolCalls(runtime: Runtime, run: RunState): void {
  for (const { ref, started, result } of toolCallsOf(run.steps)) {
    if (result) continue;
    const failure: Failure = started
      ? { code: "outcome_unknown", message: `The run ended while this call was running. ${UNKNOWN_OUTCOME}` }
      : { code: "cancelled", message: "The run ended before this call ran." };
    appendStep(runtime, run, { kind: "tool.ended", ref, ...failedResult(failure) });
  }
}

export function cancelRun(runtime: Runtime, id: string): void {
  const run = runtime.log.load(id);
  if (run) endRun(runtime, run, CANCELLED);
}

const SUPERSEDED_RUN: RunResult = {
  status: "cancelled",
  error: {
    code: "cancelled",
    message: "A new message arrived while the run waited for a person. Its earlier tool calls are not undone.",
  },
};

/** Handles a newer message that this run will never receive: it and its descendants end if they wait for a person. */
export function supersedeRun(runtime: Runtime, id: string): void {
  const record = runtime.log.unfinished.get(id);
  if (!record) return;
  const run = runtime.log.open(record);
  if (pendingApprovals(run.steps).length > 0) endRun(runtime, run, SUPERSEDED_RUN);
  else runtime.db.transaction(() => notifyChildren(runtime, run, "supersede"));
}
