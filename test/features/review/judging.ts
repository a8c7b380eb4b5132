import { MODELS } from "../../support/holdfast.ts";
import { newTag } from "../../support/model-router.ts";

/** A judge's answer: one criterion for each argument, which is its gap, or null if it is met. */
export const verdict = (...gaps) =>
  JSON.stringify({
    criterion_results: gaps.map((gap, index) => ({ criterion: `Criterion ${index + 1}`, met: gap === null, gap })),
    explanation: "As listed.",
    satisfied: gaps.every((gap) => gap === null),
  });

export const PASS = verdict(null);

/** A judge on the model server, and a `review` whose rubric leads to it. */
export function judgeOf({ model }, reply = PASS, more = {}) {
  const judge = model.script(newTag(model), reply);
  return { judge, review: { rubric: `Every claim names its ticket. ${judge.cue}`, model: MODELS.anthropic, ...more } };
}

export const resolve = ({ http }, run, decision, comment?) =>
  http.post(`/v1/runs/${run.id}/review`, { decision, comment });
