import { HoldfastError } from "../../../contract/errors.ts";
import { askPerson } from "../approvals/approvals.ts";
import { followChild, planOrder } from "../children.ts";
import { endRun } from "../finish.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { commit, record } from "../steps/record.ts";
import { type ProcedureTask, stepsOf, type Wait } from "../steps/steps.ts";
import { passCheckpoint } from "../tool-calls/hook-calls.ts";
import { answerTo, consultationOrder } from "./consultation.ts";
import { notedAt, type Stage } from "./workflow.ts";

/** Takes a procedure as far as it can go for now. */
export async function advance(runtime: Runtime, attempt: Attempt, task: ProcedureTask): Promise<Wait | undefined> {
  const procedure = runtime.extensions.map(({ procedures }) => procedures?.[task.name]).find(Boolean);
  if (!procedure) throw new HoldfastError("internal", `This release of Holdfast has no procedure ${task.name}.`);
  const outcome = await procedure(stageOf(runtime, attempt), task.params);
  if ("wait" in outcome) return outcome.wait;
  attempt.signal.throwIfAborted();
  endRun(runtime, attempt.run, outcome);
  return undefined;
}

export function stageOf(runtime: Runtime, attempt: Attempt): Stage {
  const { run, signal } = attempt;
  const child: Stage["child"] = (ref, order) =>
    followChild(runtime, attempt, ref, () => planOrder(runtime, run, ref, order()));
  return {
    run,
    signal,
    child,
    async once(ref, shape, work) {
      const earlier = notedAt(run, ref);
      if (earlier) return shape.parse(earlier.value);
      const value = await work();
      commit(runtime, attempt, () => record(runtime, run, { kind: "noted", ref, value }));
      return value;
    },
    consult(ref, shape, question) {
      const report = child(ref, () => consultationOrder(question(), shape));
      return report && answerTo(report, shape);
    },
    warn(message) {
      if (stepsOf(run.steps, "run.warning").some((step) => step.message === message)) return;
      commit(runtime, attempt, () => record(runtime, run, { kind: "run.warning", message }));
    },
    pass: (checkpoint) => passCheckpoint(runtime, attempt, checkpoint),
    askPerson: (ref, question) => askPerson(runtime, attempt, ref, question),
  };
}
