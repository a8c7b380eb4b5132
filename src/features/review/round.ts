import { isHoldfastError } from "../../contract/errors.ts";
import {
  type AgentHost,
  AWAIT_CHILDREN,
  answerTo,
  type ChildReport,
  type Conversation,
  childrenOf,
  priorCallsOf,
  type RunState,
  stepsOf,
  type Workflow,
  type WorkflowContext,
} from "../../core/index.ts";
import { evidenceOf } from "./evidence.ts";
import { askJudge, type Findings, findingsOf, judgementOf, verdictTask } from "./judge.ts";
import { type ReviewRules, type Rubric, rulesOf } from "./rules.ts";

/** `turn` is the step that gave the answer. */
interface Answered {
  task: Conversation;
  answer: string;
  turn: number;
  turnsLeft: number;
}

/** Reviews one answer: first the checks that cost nothing, then the judge. A model that only says "done" does not pass. */
export async function reviewAnswer(
  host: AgentHost,
  context: WorkflowContext,
  answered: Answered,
): ReturnType<Workflow> {
  const { run } = context;
  const { task, answer, turn, turnsLeft } = answered;
  const rules = rulesOf(task, host.runs.spec(run.request));
  const { rubric, model } = rules;
  const ref = `judge-${turn}`;
  const judge = childrenOf(run.steps).find(({ start }) => start.ref === ref);

  let findings: Findings = { gaps: plainGaps(run, answer, rules) };
  if (rubric && findings.gaps.length === 0) {
    if (!judge) {
      const evidence = await evidenceOf(host, run, answer);
      const window = await host.models.findWindow(model);
      const question = () => askJudge({ task: verdictTask(rubric), evidence, model, window });
      context.consult(ref, judgementOf(rubric), question);
    }
    if (!judge?.report) return AWAIT_CHILDREN;
    findings = hear(judge.report, rubric);
  }

  const { final, ...verdict } = findings;
  const revisions = stepsOf(run.steps, "review.ended").length;
  const mayRevise = verdict.gaps.length > 0 && !final && turnsLeft > 0 && revisions < rules.maxRevisions;
  const feedback = mayRevise ? feedbackOn(verdict.gaps) : undefined;
  context.append({ kind: "review.ended", ...verdict, judge: judge?.start.id, feedback });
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
