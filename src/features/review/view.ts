import type { CriterionResult, ReviewDecision, Verdict } from "../../contract/review.ts";
import type { Run } from "../../contract/runs.ts";
import { type FeatureSteps, lastOf, type RunState, setupOf, stepsOf } from "../../core/index.ts";
import { isoTime } from "../../storage/paging.ts";

declare module "../../core/index.ts" {
  interface FeatureSteps {
    /** With `feedback`, the model is told what is missing and tries again. */
    "review.ended": {
      gaps: string[];
      criteria?: CriterionResult[];
      explanation?: string;
      judge?: string;
      feedback?: string;
    };
    "notes.kept": object;
    /** After an escalated run's end: what a person decided, and the run that carries it out. */
    "review.resolved": { decision: ReviewDecision; by: string; comment?: string; run: string };
  }

  interface RunRequest {
    /** The escalated run that a person accepted, or sent back, with this one. */
    follows?: string;
  }
}

export function verdictOf(step: FeatureSteps["review.ended"] & { at: number }): Verdict {
  const { gaps, criteria = [], explanation, judge, at } = step;
  return {
    approved: gaps.length === 0,
    gaps,
    criteria,
    explanation: explanation ?? null,
    judge_run_id: judge ?? null,
    at: isoTime(at),
  };
}

export function reviewOf(run: RunState): Partial<Run> {
  const { request, steps } = run;
  const verdicts = stepsOf(steps, "review.ended").map(verdictOf);
  const resolved = lastOf(steps, "review.resolved");
  const resolution = resolved && {
    decision: resolved.decision,
    by: resolved.by,
    comment: resolved.comment ?? null,
    run_id: resolved.run,
    at: isoTime(resolved.at),
  };
  return {
    ...(areNotesHeld(run) && { captures: [] }),
    ...(verdicts.length > 0 && { review: { verdicts, resolution: resolution ?? null } }),
    ...(request.follows !== undefined && { follows_run_id: request.follows }),
  };
}

/** Whether what the run has captured is still only a proposal. */
const areNotesHeld = ({ steps }: RunState): boolean =>
  setupOf(steps)?.holdsNotes === true && !lastOf(steps, "notes.kept");
