import type { ReviewSpec } from "../spec/config/review.ts";
import { callsMade } from "./queries.ts";
import { type Logged, type Step, stepsOf } from "./steps.ts";

/** Checks an answer against what the run really did. A model that only says "done" does not pass. */
export function review(
  steps: readonly Logged[],
  { required_tools, max_revisions }: ReviewSpec,
  turnsLeft: number,
): Step & { kind: "review.ended" } {
  const done = callsMade(steps).flatMap(({ name, status }) => (status === "ok" ? name : []));
  const gaps = required_tools.filter((name) => !done.includes(name)).map((name) => `No call of ${name} has ended ok.`);
  const mayRevise = gaps.length > 0 && turnsLeft > 0 && stepsOf(steps, "review.ended").length < max_revisions;
  const feedback = mayRevise
    ? `Your work was checked, and it is not done. ${gaps.join(" ")} Do what is missing, then answer again.`
    : undefined;
  return { kind: "review.ended", gaps, feedback };
}
