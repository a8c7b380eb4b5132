import { failureOf, isHoldfastError, messageOf, stackOf } from "../../contract/errors.ts";
import { retryDelay } from "../../storage/retry.ts";
import { FleetUnreachable } from "../fleet/client.ts";
import { answerChecksOf } from "../hooks.ts";
import type { Wait } from "../tools/tool.ts";
import { endRun, releaseAttempt, resultForError } from "./finish.ts";
import { summarise } from "./history/compaction/compact.ts";
import type { Action } from "./loop/actions.ts";
import { nextAction } from "./loop/next-action.ts";
import { abandonCall } from "./model-call/call.ts";
import { takeTurn } from "./model-call/turn.ts";
import { loadPin, specOf } from "./pins.ts";
import type { Runtime } from "./runtime.ts";
import { Attempt } from "./scheduling/attempt.ts";
import { admitCall } from "./scheduling/memory-limit.ts";
import { waitForResume } from "./scheduling/pause.ts";
import { createSetup } from "./setup.ts";
import { openCalls } from "./steps/queries.ts";
import { appendInAttempt, appendStep, inAttempt, publishRun, setStatus } from "./steps/record.ts";
import type { RunState } from "./steps/steps.ts";
import { runHooksAndAsk } from "./tool-calls/hook-calls.ts";
import { runTools } from "./tool-calls/run-tools.ts";
import { advanceWorkflow } from "./workflows/context.ts";

// The life of a run. accept.ts stores its request (request.ts) as the first of its steps (steps/), and scheduling/
// starts it. The loop here then asks loop/next-action.ts what to do, and does it through model-call/, tool-calls/ or
// workflows/. Each result is stored as a step before the next action, until finish.ts gives the run its final status.

/** How long a run waits after a failure of `Fleet` or of storage. */
const RETRY_DELAY_MS = retryDelay(2);

/**
 * The run loop: decides the next action from the stored steps and performs it, until the run ends or has to wait.
 * Starting, resuming and recovering from a crash are the same call. Never rejects.
 */
export async function driveRun(runtime: Runtime, run: RunState): Promise<void> {
  const attempt = new Attempt(run);
  const checks = answerChecksOf(runtime);
  try {
    beginAttempt(runtime, attempt);
    // An object that has just started does not know yet whether the fleet is paused.
    if (!runtime.fleet.settings) await runtime.fleet.current();
    if (run.request.pin !== undefined) await loadPin(runtime, run.request, run.request.pin);
    while (!attempt.signal.aborted) {
      attempt.woken = false;
      const action: Action = runtime.paused()
        ? { kind: "wait", ...waitForResume(runtime) }
        : nextAction(run, { spec: specOf(runtime, run.request), checks });
      const wait = await performAction(runtime, attempt, action);
      if (wait && !attempt.woken) suspend(runtime, attempt, wait);
    }
  } catch (error) {
    if (!attempt.signal.aborted) handleError(runtime, attempt, error);
  }
}

/** Performs one action and stores its result. Returns what the run has to wait for, if anything. */
async function performAction(runtime: Runtime, attempt: Attempt, action: Action): Promise<Wait | undefined> {
  const { run } = attempt;
  switch (action.kind) {
    case "start":
      await setUpRun(runtime, attempt);
      return undefined;
    case "call-model":
      return admitCall(runtime, run) ? takeTurn(runtime, attempt, action) : waitForMemory(runtime);
    case "summarise":
      return summarise(runtime, attempt, action.compaction);
    case "run-tools":
      return runTools(runtime, attempt, action.task, action.calls);
    case "run-hooks":
      return runHooksAndAsk(runtime, attempt, action.invocation);
    case "record":
      appendInAttempt(runtime, attempt, action.step);
      return undefined;
    case "advance":
      return advanceWorkflow(runtime, attempt, action.workflow);
    case "wait":
      return action;
    case "finish":
      endRun(runtime, run, action);
      return undefined;
  }
}

function beginAttempt(runtime: Runtime, attempt: Attempt): void {
  const { run } = attempt;
  const { id, status, attempts } = run.record;
  runtime.attempts.set(id, attempt);
  runtime.log.activate(run);
  inAttempt(runtime, attempt, () => {
    if (status === "running") recordInterruption(runtime, run, "The process was restarted.");
    if (status === "waiting") appendStep(runtime, run, { kind: "run.resumed" });
    runtime.log.update(run.record, { status: "running", attempts: attempts + 1, wakeAt: null });
    if (status === "waiting") publishRun(runtime, run);
  });
}

/** Stores `run.started`, which for a conversation fixes the prompt and the tools. */
async function setUpRun(runtime: Runtime, attempt: Attempt): Promise<void> {
  const { run } = attempt;
  const { task } = run.request;
  const added = await Promise.all(runtime.featureHooks.map((hook) => hook.beforeStart?.(run)));
  const { setup, warnings = [] } =
    task.kind === "conversation" ? await createSetup(runtime, task, run.request, added) : {};
  inAttempt(runtime, attempt, () => {
    appendStep(runtime, run, { kind: "run.started", setup });
    for (const message of warnings) appendStep(runtime, run, { kind: "run.warning", message });
    publishRun(runtime, run);
  });
}

/** The last attempt crashed. Helper calls and remote calls do not depend on this process, so they stay open. */
function recordInterruption(runtime: Runtime, run: RunState, reason: string): void {
  for (const start of openCalls(run.steps))
    if (start.slot === undefined && start.protocol !== "remote") abandonCall(runtime, run, start, "interrupted");
  appendStep(runtime, run, { kind: "run.interrupted", reason });
}

/** For a run that has outgrown its memory lease. It is ready at once, and the scheduler delays it until it fits. */
const waitForMemory = ({ now }: Pick<Runtime, "now">): Wait => ({
  reason: "memory",
  message: "Other runs are using the memory that its next model call needs.",
  until: now(),
});

/** Waiting is a stored state: it costs nothing, and does not count towards `max_concurrent_runs`. */
function suspend(runtime: Runtime, attempt: Attempt, { reason, message, until, probed }: Wait): void {
  const { run } = attempt;
  inAttempt(runtime, attempt, () => {
    appendStep(runtime, run, { kind: "run.waiting", reason, message, until, probed });
    setStatus(runtime, run, { status: "waiting", wakeAt: until });
    publishRun(runtime, run);
  });
  releaseAttempt(runtime, run);
  void runtime.fleet.flush();
}

/** An action threw. A `HoldfastError` ends the run; any other error is retried. */
function handleError(runtime: Runtime, attempt: Attempt, error: unknown): void {
  const { run } = attempt;
  const { id } = run.record;
  const until = runtime.now() + RETRY_DELAY_MS;
  try {
    if (isHoldfastError(error)) {
      endRun(runtime, run, resultForError(run, failureOf(error)));
    } else if (error instanceof FleetUnreachable) {
      const message = `The accounts cannot be reached: ${error.message}`;
      suspend(runtime, attempt, { reason: "fleet", message, until });
    } else {
      console.error({ event: "run.interrupted", run_id: id, error: stackOf(error) });
      runtime.db.transaction(() => recordInterruption(runtime, run, messageOf(error)));
      suspend(runtime, attempt, { reason: "retry", message: messageOf(error), until });
    }
  } catch (cause) {
    // Storing the error failed too. The run stays `running` with no attempt, as after a crash.
    console.error({ event: "run.stranded", run_id: id, error: messageOf(cause) });
    run.record.wakeAt = until;
    releaseAttempt(runtime, run);
  }
}
