import { isHoldfastError } from "../../contract/errors.ts";
import type { Answered } from "../../core/runs/loop/actions.ts";
import { findWindow } from "../../core/runs/model-call/connection.ts";
import { specOf } from "../../core/runs/pins.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Attempt } from "../../core/runs/scheduling/attempt.ts";
import { childrenOf, priorCallsOf } from "../../core/runs/steps/queries.ts";
import { appendStep, transact } from "../../core/runs/steps/record.ts";
import { type ChildReport, type RunState, stepsOf, type Wait } from "../../core/runs/steps/steps.ts";
import { answerTo } from "../../core/runs/workflows/consultation.ts";
import { createWorkflowContext } from "../../core/runs/workflows/context.ts";
import { WAIT_FOR_CHILDREN } from "../../core/tools/child.ts";
import { evidenceOf } from "./evidence.ts";
import { askJudge, type Findings, findingsOf, judgementOf, verdictTask } from "./judge.ts";
import { type ReviewRules, type Rubric, rulesOf } from "./rules.ts";

/** Reviews one answer: first the checks that cost nothing, then the judge. A model that only says "done" does not pass. */
export async function reviewAnswer(runtime: Runtime, attempt: Attempt, answered: Answered): Promise<Wait | undefined> {
  const { run } = attempt;
  const { task, answer, turn, turnsLeft } = answered;
  const rules = rulesOf(task, specOf(runtime, run.request));
  const { rubric, model } = rules;
  const ref = `judge-${turn}`;
  const judge = childrenOf(run.steps).find(({ start }) => start.ref === ref);

  let findings: Findings = { gaps: plainGaps(run, answer, rules) };
  if (rubric && findings.gaps.length === 0) {
    if (!judge) {
      const evidence = await evidenceOf(runtime, run, answer);
      const window = await findWindow(runtime, model);
      const question = () => askJudge({ task: verdictTask(rubric), evidence, model, window });
      createWorkflowContext(runtime, attempt).consult(ref, judgementOf(rubric), question);
    }
    if (!judge?.report) return WAIT_FOR_CHILDREN;
    findings = hear(judge.report, rubric);
  }

  const { final, ...verdict } = findings;
  const revisions = stepsOf(run.steps, "review.ended").length;
  const mayRevise = verdict.gaps.length > 0 && !final && turnsLeft > 0 && revisions < rules.maxRevisions;
  const feedback = mayRevise ? feedbackOn(verdict.gaps) : undefined;
  transact(runtime, attempt, () =>
    appendStep(runtime, run, { kind: "review.ended", ...verdict, judge: judge?.start.id, feedback }),
  );
  return undefined;
}

function plainGaps(run: RunState, answer: string, { requiredTools }: ReviewRules): string[] {
  const done = priorCallsOf(run).flatMap(({ name, status }) => (status === "ok" ? name : []));
  return [
    ...requiredTools.filter((name) => !done.includes(name)).map((name) => `No call of ${name} has ended ok.`),
    ...(answer.trim() === "" ? ["The answer is empty."] : []),
  ];
}

/** A judge that fails or talks nonsense never approves. A cap that stops it stops the run, as it would anywhere. */
function hear(report: ChildReport, rubric: Rubric): Findings {
  try {
    return findingsOf(answerTo(report, judgementOf(rubric)));
  } catch (error) {
    if (!isHoldfastError(error) || error.code === "budget_exceeded") throw error;
    return { gaps: [`The judge gave no verdict (${error.code}). ${error.message}`], final: true };
  }
}

const feedbackOn = (gaps: string[]) =>
  [
    "Your work was checked, and it is not done.",
    ...gaps.map((gap) => `- ${gap}`),
    "Do what is missing, without repeating what has been done. Then give your whole answer again.",
  ].join("\n");
