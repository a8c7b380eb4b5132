import { HoldfastError } from "../../../contract/errors.ts";
import { askPerson } from "../approvals/approvals.ts";
import { followChild, planChildRun } from "../children.ts";
import { endRun } from "../finish.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { appendStep, transact } from "../steps/record.ts";
import { stepsOf, type Wait, type WorkflowTask } from "../steps/steps.ts";
import { invokeHooks } from "../tool-calls/hook-calls.ts";
import { answerTo, consultationRequest } from "./consultation.ts";
import { storedValueAt, type WorkflowContext } from "./workflow.ts";

/** Takes a procedure as far as it can go for now. */
export async function advanceWorkflow(
  runtime: Runtime,
  attempt: Attempt,
  task: WorkflowTask,
): Promise<Wait | undefined> {
  const procedure = runtime.hooks.map(({ workflows }) => workflows?.[task.name]).find(Boolean);
  if (!procedure) throw new HoldfastError("internal", `This release of Holdfast has no procedure ${task.name}.`);
  const outcome = await procedure(createWorkflowContext(runtime, attempt), task.params);
  if ("wait" in outcome) return outcome.wait;
  attempt.signal.throwIfAborted();
  endRun(runtime, attempt.run, outcome);
  return undefined;
}

export function createWorkflowContext(runtime: Runtime, attempt: Attempt): WorkflowContext {
  const { run, signal } = attempt;
  const child: WorkflowContext["child"] = (ref, request) =>
    followChild(runtime, attempt, ref, () => planChildRun(runtime, run, ref, request()));
  return {
    run,
    signal,
    child,
    async once(ref, shape, work) {
      const earlier = storedValueAt(run, ref);
      if (earlier) return shape.parse(earlier.value);
      const value = await work();
      transact(runtime, attempt, () => appendStep(runtime, run, { kind: "noted", ref, value }));
      return value;
    },
    consult(ref, shape, question) {
      const report = child(ref, () => consultationRequest(question(), shape));
      return report && answerTo(report, shape);
    },
    warn(message) {
      if (stepsOf(run.steps, "run.warning").some((step) => step.message === message)) return;
      transact(runtime, attempt, () => appendStep(runtime, run, { kind: "run.warning", message }));
    },
    runHooks: (checkpoint) => invokeHooks(runtime, attempt, checkpoint),
    askPerson: (ref, question) => askPerson(runtime, attempt, ref, question),
  };
}
