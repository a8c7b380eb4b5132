import { mayBeRemote } from "../../config/check-rules.ts";
import { matchesGlob } from "../../config/glob.ts";
import { isHoldfastError } from "../../contract/errors.ts";
import { CaseOutcome } from "../../contract/evals.ts";
import {
  type AgentHost,
  AWAIT_CHILDREN,
  childrenOf,
  inputOf,
  stepsOf,
  toDollars,
  truncateMiddle,
  type Workflow,
  type WorkflowContext,
} from "../../core/index.ts";
import { askJudge, evidenceOf } from "../review/index.ts";
import { type FailedCheck, failedAssertions } from "./assertions.ts";
import { EXAMPLE_PREFIX, type GoldenCase } from "./case.ts";
import { gradeOf, gradeSchema, gradingTask } from "./grading.ts";
import { loadSuite, Plan } from "./plan.ts";
import { refOf, reportOf } from "./report.ts";
import { type Rubric, rubricFor, type Suite } from "./suite.ts";

/** Few, so that the agent's real work never queues behind a whole suite. */
const CASE_CONCURRENCY = 4;
const OUTPUT_CHARS = 2000;
const JUDGE_TEMPERATURE = 0.2;

interface CaseRun {
  ref: string;
  pin: string;
  golden: GoldenCase;
  /** The agent's own rubric, if it has one. */
  rubric?: Rubric;
  judge?: string;
}

/** Runs each case as a dry run, under the candidate and under the baseline, and grades it. */
export function evaluate(host: AgentHost): Workflow {
  let last: { pin: string; suite: Suite } | undefined;

  return async (context, params) => {
    const { candidate, baseline, judge, cases } = Plan.parse(params);
    const { pin } = candidate;
    const suite = last?.pin === pin ? last.suite : await loadSuite((await host.pins.read(pin)).snapshot);
    last = { pin, suite };
    if (judge === host.runs.spec(context.run.request).model)
      context.warn(`${judge} is judging its own work. Name another model in evals/judge.md.`);

    const done = new Set(stepsOf(context.run.steps, "noted").map(({ ref }) => ref));
    const sides = Object.entries({ candidate, baseline }).flatMap(([name, side]) => (side ? { name, ...side } : []));
    const remaining = cases.flatMap(({ path }, index) =>
      sides.map(({ name, pin }) => ({ ref: refOf(name, index), pin, path })).filter(({ ref }) => !done.has(ref)),
    );
    const grading = { rubric: suite.rubric, judge: judge ?? undefined };
    let waiting = 0;
    for (const { ref, pin, path } of remaining) {
      const golden = suite.cases.find((golden) => golden.path === path);
      if (!golden) throw new Error(`${path} is no longer a case.`);
      for (const name of unknownTools(host, context, Object.keys(golden.stubs)))
        context.warn(`${path} has a stub for ${name}, which is no tool of this agent.`);
      const outcome = await runCase(host, context, { ref, pin, golden, ...grading });
      if (outcome) await context.once(ref, CaseOutcome, () => outcome);
      else if (++waiting === CASE_CONCURRENCY) break;
    }
    if (waiting > 0) return AWAIT_CHILDREN;

    last = undefined;
    const { passed, results } = reportOf(context.run, host.agent);
    const regressions = baseline ? ` Regressions: ${results.filter(({ regressed }) => regressed).length}.` : "";
    return { status: "succeeded", error: null, output: `${passed} of ${cases.length} passed.${regressions}` };
  };
}

/** Returns undefined while the case's run or its judge is still running. */
async function runCase(host: AgentHost, context: WorkflowContext, caseRun: CaseRun) {
  const { ref, pin, golden, judge } = caseRun;
  const { input, instructions, options, assertions, stubs, scope } = golden;
  const task = { kind: "conversation", input, instructions, ...options, write_captures: false } as const;
  const report = context.child(ref, () => ({ task, trigger: "eval", pin, trial: stubs, scope }));
  if (!report) return undefined;

  const answer = report.output ?? "";
  const usd = toDollars(report.nanos);
  const output = report.output && truncateMiddle(answer, OUTPUT_CHARS);
  const common = { run_id: report.id, output, cost_usd: usd, weighted_score: null, scores: {}, hard_fails: [] };
  const ended = (verdict: CaseOutcome["verdict"], failed: FailedCheck[]): CaseOutcome => ({
    ...common,
    verdict,
    problems: failed.map(({ problem }) => problem),
    failed_checks: failed.map(({ check }) => check),
  });
  if (report.status !== "succeeded") {
    const failure = { check: report.status, problem: `${report.error?.code}: ${report.error?.message}` };
    return ended(report.status === "escalated" ? "fail" : "error", [failure]);
  }
  // A misspelt name would make the assertion hold whatever the agent does.
  const forbidden = assertions.tools_not_called.map(({ tool }) => tool);
  const [unknown] = unknownTools(host, context, forbidden);
  if (unknown !== undefined) {
    const problem = `\`tools_not_called\` names ${unknown}, which is no tool of this agent. Correct it, or remove it.`;
    return ended("error", [{ check: "tools_not_called", problem }]);
  }

  const run = host.runs.find(report.id);
  const finished = host.runs.finishedCalls(run);
  const calls = finished.map((call) => ({ ...call, input: inputOf(call), ok: call.result?.status === "ok" }));
  const failed = failedAssertions(assertions, { answer, calls, usd });
  const rubric = !caseRun.rubric && repeatsExample(golden, answer) ? undefined : rubricFor(golden, caseRun.rubric);
  if (!rubric) return ended(failed.length > 0 ? "fail" : "pass", failed);

  const judgeRef = `judge-${ref}`;
  const isJudgeStarted = childrenOf(context.run.steps).some(({ start }) => start.ref === judgeRef);
  const evidence = isJudgeStarted ? [] : await evidenceOf(host, run, answer);
  const window = isJudgeStarted ? undefined : await host.models.findWindow(judge);
  try {
    const judgement = context.consult(judgeRef, gradeSchema(rubric, golden), () => ({
      ...askJudge({ task: gradingTask(rubric, golden), evidence, model: judge, window }),
      temperature: JUDGE_TEMPERATURE,
    }));
    if (!judgement) return undefined;
    const { failed: graded, ...grade } = gradeOf(rubric, judgement, golden.facts.length > 0);
    const all = [...failed, ...graded];
    return { ...ended(all.length > 0 ? "fail" : "pass", all), ...grade };
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    const problem = `The judge gave no verdict (${error.code}). ${error.message}`;
    return ended("judge_error", [...failed, { check: "judge", problem }]);
  }
}

/** An answer that repeats the case's example needs no judge. */
const repeatsExample = ({ expected, criteria, facts }: GoldenCase, answer: string): boolean =>
  !criteria && facts.length === 0 && expected.trim() === (EXAMPLE_PREFIX + answer).trim();

function unknownTools(host: AgentHost, context: WorkflowContext, globs: string[]): string[] {
  const spec = host.runs.spec(context.run.request);
  const names = [...host.tools.all(spec).keys()];
  return globs.filter((glob) => !mayBeRemote(glob, spec) && !names.some((name) => matchesGlob(glob, name)));
}
