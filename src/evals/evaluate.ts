import { toDollars } from "../budget/money.ts";
import { isHoldfastError } from "../contract/errors.ts";
import { CaseOutcome } from "../contract/evals.ts";
import { abridged } from "../runs/exhibits.ts";
import { findRun } from "../runs/follow.ts";
import { readPin, specOf } from "../runs/pins.ts";
import { AWAIT_CHILDREN, type Procedure, type Stage } from "../runs/procedure.ts";
import { childrenOf, inputOf } from "../runs/queries.ts";
import { callsOf, evidenceOf } from "../runs/review/evidence.ts";
import { askJudge } from "../runs/review/judge.ts";
import type { Runtime } from "../runs/runtime.ts";
import { allTools } from "../runs/setup.ts";
import { stepsOf } from "../runs/steps.ts";
import { mayBeRemote } from "../spec/check-rules.ts";
import type { GoldenCase } from "../spec/evals/case.ts";
import type { Rubric, Suite } from "../spec/evals/suite.ts";
import { matchesGlob } from "../spec/glob.ts";
import { failedAssertions } from "./assertions.ts";
import { gradeOf, gradeShape, gradingTask } from "./grading.ts";
import { Plan, suiteIn } from "./plan.ts";
import { refOf, reportOf } from "./report.ts";

/** Few, so that the agent's real work never queues behind a whole suite. */
const CASES_AT_ONCE = 4;
const OUTPUT_CHARS = 2000;
const JUDGE_TEMPERATURE = 0.2;

interface Attempted {
  ref: string;
  pin: string;
  golden: GoldenCase;
  rubric?: Rubric;
  judge?: string;
}

/** Runs each case as a trial, under the candidate and under the baseline, and grades it. */
export function evaluate(runtime: Runtime): Procedure {
  let last: { pin: string; suite: Suite } | undefined;

  return async (stage, params) => {
    const { candidate, baseline, judge, cases } = Plan.parse(params);
    const { pin } = candidate;
    const suite = last?.pin === pin ? last.suite : await suiteIn((await readPin(runtime, pin)).snapshot);
    last = { pin, suite };
    if (judge === specOf(runtime, stage.run.order).model)
      stage.warn(`${judge} is judging its own work. Name another model in evals/judge.md.`);

    const done = new Set(stepsOf(stage.run.steps, "noted").map(({ ref }) => ref));
    const sides = Object.entries({ candidate, baseline }).flatMap(([name, side]) => (side ? { name, ...side } : []));
    const left = cases.flatMap(({ path }, index) =>
      sides.map(({ name, pin }) => ({ ref: refOf(name, index), pin, path })).filter(({ ref }) => !done.has(ref)),
    );
    let waiting = 0;
    for (const { ref, pin, path } of left) {
      const golden = suite.cases.find((one) => one.path === path);
      if (!golden) throw new Error(`${path} is no longer a case.`);
      warnOfUnknownTools(runtime, stage, golden);
      const rubric = golden.judge ? suite.rubric : undefined;
      const outcome = await attempt(runtime, stage, { ref, pin, golden, rubric, judge: judge ?? undefined });
      if (outcome) await stage.once(ref, CaseOutcome, () => outcome);
      else if (++waiting === CASES_AT_ONCE) break;
    }
    if (waiting > 0) return AWAIT_CHILDREN;

    last = undefined;
    const { passed, results } = reportOf(stage.run, runtime.agent);
    const regressions = baseline ? ` Regressions: ${results.filter(({ regressed }) => regressed).length}.` : "";
    return { status: "succeeded", error: null, output: `${passed} of ${cases.length} passed.${regressions}` };
  };
}

/** Undefined while the case's run or its judge is at work. */
async function attempt(runtime: Runtime, stage: Stage, { ref, pin, golden, rubric, judge }: Attempted) {
  const { input, instructions, stubs, scope } = golden;
  const task = { kind: "conversation", input, instructions, write_captures: false } as const;
  const report = stage.child(ref, () => ({ task, trigger: "eval", pin, trial: stubs, scope }));
  if (!report) return undefined;

  const answer = report.output ?? "";
  const usd = toDollars(report.nanos);
  const output = report.output && abridged(answer, OUTPUT_CHARS);
  const facts = { run_id: report.id, output, cost_usd: usd, weighted_score: null, scores: {}, hard_fails: [] };
  const ended = (verdict: CaseOutcome["verdict"], problems: string[]): CaseOutcome => ({ ...facts, verdict, problems });
  if (report.status !== "succeeded")
    return ended(report.status === "escalated" ? "fail" : "error", [`${report.error?.code}: ${report.error?.message}`]);

  const run = findRun(runtime, report.id);
  const calls = callsOf(runtime, run).map((call) => ({
    ...call,
    input: inputOf(call),
    ok: call.result?.status === "ok",
  }));
  const failed = failedAssertions(golden.assertions, { answer, calls, usd });
  if (!rubric) return ended(failed.length > 0 ? "fail" : "pass", failed);

  const judgeRef = `judge-${ref}`;
  const isAsked = childrenOf(stage.run.steps).some(({ start }) => start.ref === judgeRef);
  const evidence = isAsked ? [] : await evidenceOf(runtime, run, answer);
  try {
    const said = stage.consult(judgeRef, gradeShape(rubric), () => ({
      ...askJudge({ task: gradingTask(rubric, golden), evidence, model: judge }),
      temperature: JUDGE_TEMPERATURE,
    }));
    if (!said) return undefined;
    const grade = gradeOf(rubric, said);
    const problems = [...failed, ...grade.problems];
    return { ...ended(problems.length > 0 ? "fail" : "pass", problems), ...grade, problems };
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    return ended("judge_error", [...failed, `The judge gave no verdict (${error.code}). ${error.message}`]);
  }
}

/** A misspelt name would make `tools_not_called` hold for ever, or let a real tool run in place of its stub. */
function warnOfUnknownTools(runtime: Runtime, stage: Stage, { path, stubs, assertions }: GoldenCase): void {
  const spec = specOf(runtime, stage.run.order);
  const names = [...allTools(runtime, spec).keys()];
  for (const glob of [...Object.keys(stubs), ...assertions.tools_not_called.map(({ tool }) => tool)]) {
    if (!mayBeRemote(glob, spec) && !names.some((name) => matchesGlob(glob, name)))
      stage.warn(`${path} names ${glob}, which is no tool of this agent.`);
  }
}
