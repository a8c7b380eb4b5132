import * as z from "zod";
import type { CaseOutcome } from "../../contract/evals.ts";
import type { FailedCheck } from "./assertions.ts";
import type { GoldenCase } from "./case.ts";
import type { Rubric } from "./suite.ts";

/** The one dimension that can be worked out from the judge's checks of facts. */
const FACTS = "factual_accuracy";

const Score = z.object({ score: z.number().min(1).max(5), justification: z.string().default("") });
const FactCheck = z.object({
  claim: z.string(),
  stated_in_response: z.boolean(),
  value_correct: z.boolean().nullish(),
  cited: z.boolean().nullish(),
});
const Findings = z.object({ hard_fails: z.array(z.string()), factual_checks: z.array(FactCheck).nullish() });

/** A judge may leave out only the dimensions that judge.md does not ask it for, and `factual_accuracy`. */
export function gradeSchema({ weights, prompt }: Rubric, { facts }: Pick<GoldenCase, "facts">) {
  const weighted = Object.keys(weights).filter((name) => weights[name] !== 0);
  const asked = weighted.filter((name) => name !== FACTS);
  const named = asked.filter((name) => prompt.includes(name));
  const required = [named, asked].find((names) => names.length > 0) ?? weighted;
  const scores = Object.keys(weights).map((name) => [name, required.includes(name) ? Score : Score.nullish()] as const);
  const overall = z.object({ justification: z.string() }).nullish();
  return z
    .object({ ...Object.fromEntries(scores), ...Findings.shape, overall })
    .refine(
      (answer: Record<string, unknown>) =>
        (weighted.includes(FACTS) && answer[FACTS]) ||
        (Findings.parse(answer).factual_checks?.length ?? 0) >= facts.length,
      { path: ["factual_checks"], error: `give one entry for each of the ${facts.length} expected facts` },
    );
}

/** judge.md, filled in. What the agent was asked, did and said stays apart from it, in the sealed evidence. */
export function gradingTask({ prompt, text, strict, weights }: Rubric, golden: GoldenCase): string {
  const sections: Record<string, string> = {
    rubric: text,
    expected_behavior: golden.expected,
    pass_criteria: golden.criteria,
  };
  const filled = prompt.replace(
    /(?<!`)\{(rubric|expected_behavior|pass_criteria|test_input|agent_response|trajectory)\}/g,
    (_, name: string) => sections[name] ?? "(See the evidence.)",
  );
  const facts = golden.facts.map((fact) => `- ${JSON.stringify(fact)}`).join("\n");
  return [
    filled,
    ...Object.entries(sections).map(([name, part]) => part && !filled.includes(part) && `# ${name}\n\n${part}`),
    facts && `# Expected facts\n\nGive one entry of \`factual_checks\` for each.\n\n${facts}`,
    `Score from 1 to 5: ${Object.keys(weights).join(", ")}. List in \`hard_fails\` the code of each hard fail that applies.`,
    strict && "Apply the rubric literally, and add no criterion of your own.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

export type Grade = Pick<CaseOutcome, "scores" | "weighted_score" | "hard_fails"> & { failed: FailedCheck[] };

/** The weighted mean of the dimensions that were scored. */
export function gradeOf({ weights, threshold }: Rubric, answer: Record<string, unknown>, expectsFacts = false): Grade {
  const { hard_fails, factual_checks } = Findings.parse(answer);
  const scored = Object.entries(weights).flatMap(([name, weight]) => {
    const given =
      Score.safeParse(answer[name]).data ?? (name === FACTS ? scoreOfFacts(factual_checks ?? []) : undefined);
    return given ? [{ name, weight, given }] : [];
  });
  const total = scored.reduce((sum, { weight }) => sum + weight, 0);
  const weighted_score = rounded(scored.reduce((sum, { weight, given }) => sum + weight * given.score, 0) / total);
  // Where the rubric gives facts no weight, they cannot lower the score, so each must be right.
  const wrong = expectsFacts && !weights[FACTS] ? (factual_checks ?? []).filter((fact) => !isRight(fact)) : [];
  return {
    scores: Object.fromEntries(scored.map(({ name, given }) => [name, given])),
    weighted_score,
    hard_fails,
    failed: [
      ...hard_fails.map((code) => ({ check: `hard_fail ${code}`, problem: `Hard fail: ${code}.` })),
      ...(weighted_score >= threshold
        ? []
        : [{ check: "score", problem: `It scored ${weighted_score}, below ${threshold}.` }]),
      ...(wrong.length > 0
        ? [{ check: "facts", problem: `Missing or wrong: ${wrong.map(({ claim }) => claim).join("; ")}.` }]
        : []),
    ],
  };
}

export const rounded = (score: number): number => Math.round(score * 1e4) / 1e4;

const isRight = ({ stated_in_response, value_correct }: z.infer<typeof FactCheck>) =>
  stated_in_response && value_correct;

function scoreOfFacts(checks: z.infer<typeof FactCheck>[]): z.infer<typeof Score> | undefined {
  if (checks.length === 0) return undefined;
  const right = checks.filter(isRight);
  const exact = (5 * right.reduce((sum, { cited }) => sum + (cited ? 1 : 0.5), 0)) / checks.length;
  const halfToEven = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  return { score: Math.max(1, halfToEven), justification: `${right.length} of ${checks.length} facts are right.` };
}
