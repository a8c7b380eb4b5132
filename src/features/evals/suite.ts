import * as z from "zod";
import { createReport, type Report } from "../../config/report.ts";
import type { Source } from "../../config/sources.ts";
import { normalizeText } from "../../config/text/lines.ts";
import type { Diagnostic } from "../../contract/agents.ts";
import { LIMITS } from "../../contract/limits.ts";
import { type GoldenCase, isCase, readCase, readFields } from "./case.ts";

const RubricFields = z.object({
  weights: z
    .record(z.string().regex(/^(?!(hard_fails|overall|factual_checks|__proto__)$)/), z.number().min(0))
    .refine((weights) => Object.values(weights).some((weight) => weight > 0), "give a dimension a weight above 0"),
  threshold_pass: z.number().min(1).max(5).default(4),
});

const Models = z.array(z.string()).max(20).nullish();
const JudgeFields = z.object({
  recommended_judge: z.object({ cross_family: Models, same_family_fallback: Models }).nullish(),
  strict_mode: z.boolean().default(true),
});

export type Rubric = NonNullable<ReturnType<typeof readRubric>>;

const DEFAULT_RUBRIC: Rubric = {
  weights: { meets_expectation: 1 },
  threshold: 4,
  text: `meets_expectation: how well the work meets the expected behavior and the pass criteria. 5 is all of them, 4 is all \
but for wording, 3 is a part missing, 2 is most missing, and 1 is the opposite of what is expected. There are no hard fails.`,
  prompt: "",
  strict: true,
  judges: [],
};

export interface Suite {
  cases: GoldenCase[];
  /** Without one, `rubricFor` gives the default to the cases that need it. */
  rubric?: Rubric;
  diagnostics: Diagnostic[];
}

export const isEvalFile = (path: string): boolean => isCase(path) || /^evals\/(rubric|judge)\.md$/i.test(path);

/** The paths to fetch for `readSuite`. One case over the limit is enough for it to report the error. */
export function suitePaths(paths: string[]): string[] {
  const surplus = new Set(paths.filter(isCase).slice(LIMITS.evalCases + 1));
  return paths.filter((path) => isEvalFile(path) && !surplus.has(path));
}

/** `files` holds the text of every path that `isEvalFile`. */
export function readSuite(files: ReadonlyMap<string, string>): Suite {
  const report = createReport();
  const sources = [...files]
    .map(([path, text]) => ({ path, text: normalizeText(text) }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const golden = sources.filter(({ path }) => isCase(path));
  if (golden.length === 0) return { cases: [], diagnostics: [] };
  if (golden.length > LIMITS.evalCases)
    report.error({ path: "evals/golden" }, `An agent has at most ${LIMITS.evalCases} cases; remove some`);

  const [rubricFile, judgeFile] = ["rubric", "judge"].map((name) =>
    sources.find(({ path }) => path.toLowerCase() === `evals/${name}.md`),
  );
  const rubric = rubricFile && readRubric(rubricFile, judgeFile, report);
  const cases = golden.flatMap((source) => readCase(source, report) ?? []);
  for (const testCase of report.failed() ? [] : cases) {
    if (!hasAssertions(testCase) && !rubricFor(testCase, rubric))
      report.error(
        { path: testCase.path },
        "Nothing checks this case; add `## Assertions`, or have its `## Expected behavior` judged",
      );
  }
  return { cases, rubric, diagnostics: report.diagnostics() };
}

const hasExpectation = ({ expected, criteria, facts }: GoldenCase) => Boolean(expected || criteria || facts.length);

/** A limit on cost says nothing about whether an expectation is met. */
function hasAssertions(golden: GoldenCase): boolean {
  const counted = { ...golden.assertions, ...(hasExpectation(golden) && { max_usd: [] }) };
  return Object.values(counted).some((value) => !Array.isArray(value) || value.length > 0);
}

/** The rubric that grades a case, or none if only its assertions count. */
export function rubricFor(golden: GoldenCase, agentRubric: Rubric | undefined): Rubric | undefined {
  if (!golden.judge) return undefined;
  return agentRubric ?? (hasExpectation(golden) ? DEFAULT_RUBRIC : undefined);
}

function readRubric(rubricFile: Source, judgeFile: Source | undefined, report: Report) {
  const rubric = readFields(rubricFile, RubricFields, report);
  const judge = readFields(judgeFile ?? { path: "", text: "" }, JudgeFields, report);
  if (!rubric || !judge) return undefined;
  const { cross_family, same_family_fallback } = judge.values.recommended_judge ?? {};
  return {
    weights: rubric.values.weights,
    threshold: rubric.values.threshold_pass,
    text: rubric.front.body.trim(),
    prompt: judge.front.body.trim(),
    strict: judge.values.strict_mode,
    judges: [...(cross_family ?? []), ...(same_family_fallback ?? [])],
  };
}
