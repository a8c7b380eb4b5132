import { HoldfastError } from "../../../contract/errors.ts";
import type { Wait } from "../../tools/tool.ts";
import { askPerson } from "../approvals/decide.ts";
import { followChild, planChildRun } from "../children.ts";
import { endRun } from "../finish.ts";
import type { Action } from "../loop/actions.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { appendInAttempt } from "../steps/record.ts";
import { type Step, stepsOf } from "../steps/steps.ts";
import { runHooksAndAsk } from "../tool-calls/hook-calls.ts";
import {
  consultationRequest,
  consultationResult,
  storedValueAt,
  type Workflow,
  type WorkflowContext,
} from "./workflow.ts";

/** Runs a workflow until it ends or has to wait. */
export async function advanceWorkflow(
  runtime: Runtime,
  attempt: Attempt,
  target: (Action & { kind: "advance" })["workflow"],
): Promise<Wait | undefined> {
  const context = createWorkflowContext(runtime, attempt);
  const outcome = await (typeof target === "function"
    ? target(context, {})
    : findWorkflow(runtime, target.name)(context, target.params));
  if (!outcome) return undefined;
  if ("wait" in outcome) return outcome.wait;
  attempt.signal.throwIfAborted();
  endRun(runtime, attempt.run, outcome);
  return undefined;
}

function findWorkflow({ featureHooks }: Pick<Runtime, "featureHooks">, name: string): Workflow {
  const workflow = featureHooks.map(({ workflows }) => workflows?.[name]).find(Boolean);
  if (workflow) return workflow;
  throw new HoldfastError("internal", `This release of Holdfast has no workflow ${name}.`);
}

function createWorkflowContext(runtime: Runtime, attempt: Attempt): WorkflowContext {
  const { run, signal } = attempt;
  const child: WorkflowContext["child"] = (ref, request) =>
    followChild(runtime, attempt, ref, () => planChildRun(runtime, run, ref, request()));
  const append = (step: Step) => void appendInAttempt(runtime, attempt, step);
  return {
    run,
    signal,
    child,
    append,
    async once(ref, shape, work) {
      const earlier = storedValueAt(run, ref);
      if (earlier) return shape.parse(earlier.value);
      const value = await work();
      append({ kind: "noted", ref, value });
      return value;
    },
    consult(ref, shape, question) {
      const report = child(ref, () => consultationRequest(question(), shape));
      return report && consultationResult(report, shape);
    },
    warn(message) {
      if (stepsOf(run.steps, "run.warning").some((step) => step.message === message)) return;
      append({ kind: "run.warning", message });
    },
    runHooks: (invocation) => runHooksAndAsk(runtime, attempt, invocation),
    askPerson: (ref, question) => askPerson(runtime, attempt, ref, question),
  };
}
