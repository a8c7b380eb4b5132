import { isHoldfastError } from "../../contract/errors.ts";
import {
  type AgentHost,
  type AnswerCheck,
  AWAIT_CHILDREN,
  type ChildReport,
  type Conversation,
  childrenOf,
  consultationResult,
  lastOf,
  lastSince,
  priorCallsOf,
  type RunState,
  stepsOf,
  truncateMiddle,
  turnsLeft,
  type Workflow,
  type WorkflowContext,
} from "../../core/index.ts";
import { evidenceOf } from "./evidence.ts";
import { askJudge, type Findings, findingsOf, judgementOf, verdictTask } from "./judge.ts";
import { keepNotes } from "./notes.ts";
import { isReviewed, type ReviewRules, type Rubric, rulesOf } from "./rules.ts";

/** The message goes into alerts and lists. The verdict keeps the full text of every gap. */
const GAP_CHARS = 1500;

export const reviewCheck = (host: AgentHost): AnswerCheck => ({
  appliesTo: isReviewed,
  requiredTools: (spec) => spec.review?.required_tools ?? [],

  next(state, answer) {
    const { steps, task, spec } = state;
    const verdict = lastSince(steps, "review.ended", ["model.ended"]);
    if (!verdict) {
      const answered = { task, answer, turn: lastOf(steps, "model.ended")?.seq ?? 0, turnsLeft: turnsLeft(state) };
      return isReviewed(task, spec)
        ? { kind: "advance", workflow: (context) => reviewAnswer(host, context, answered) }
        : undefined;
    }
    if (verdict.feedback) return "revise";
    if (verdict.gaps.length === 0) return undefined;
    const gaps = truncateMiddle(verdict.gaps.join(" "), GAP_CHARS);
    const message = `The run did not pass its review. ${gaps} Accept it, or send it back with a comment.`;
    return { kind: "finish", status: "escalated", error: { code: "review_rejected", message } };
  },

  beforeSuccess: ({ steps, setup }) =>
    setup.holdsNotes && !lastSince(steps, "notes.kept", ["model.ended"])
      ? { kind: "advance", workflow: (context) => keepNotes(host, context) }
      : undefined,
});

/** `turn` is the step that gave the answer. */
interface Answered {
  task: Conversation;
  answer: string;
  turn: number;
  turnsLeft: number;
}

/** Reviews one answer: first the checks that cost nothing, then the judge. A model that only says "done" does not pass. */
async function reviewAnswer(host: AgentHost, context: WorkflowContext, answered: Answered): ReturnType<Workflow> {
  const { run } = context;
  const { task, answer, turn, turnsLeft } = answered;
  const rules = rulesOf(task, host.runs.spec(run.request));
  const { rubric, model } = rules;
  const ref = `judge-${turn}`;
  const judge = childrenOf(run.steps).find(({ start }) => start.ref === ref);

  let findings: Findings = { gaps: gapsWithoutJudge(run, answer, rules) };
  if (rubric && findings.gaps.length === 0) {
    if (!judge) {
      const evidence = await evidenceOf(host, run, answer);
      const window = await host.models.findWindow(model);
      const question = () => askJudge({ task: verdictTask(rubric), evidence, model, window });
      context.consult(ref, judgementOf(rubric), question);
    }
    if (!judge?.report) return AWAIT_CHILDREN;
    findings = readVerdict(judge.report, rubric);
  }

  const { final, ...verdict } = findings;
  const revisions = stepsOf(run.steps, "review.ended").length;
  const mayRevise = verdict.gaps.length > 0 && !final && turnsLeft > 0 && revisions < rules.maxRevisions;
  const feedback = mayRevise ? feedbackOn(verdict.gaps) : undefined;
  context.append({ kind: "review.ended", ...verdict, judge: judge?.start.id, feedback });
  return undefined;
}

function gapsWithoutJudge(run: RunState, answer: string, { requiredTools }: ReviewRules): string[] {
  const done = priorCallsOf(run).flatMap(({ name, status }) => (status === "ok" ? name : []));
  return [
    ...requiredTools.filter((name) => !done.includes(name)).map((name) => `No call of ${name} has ended ok.`),
    ...(answer.trim() === "" ? ["The answer is empty."] : []),
  ];
}

/** A failed or invalid verdict never approves. A cap that stops the judge also stops the run. */
function readVerdict(report: ChildReport, rubric: Rubric): Findings {
  try {
    return findingsOf(consultationResult(report, judgementOf(rubric)));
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
