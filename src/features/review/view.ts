import type { Verdict } from "../../contract/review.ts";
import type { Run } from "../../contract/runs.ts";
import { type LoggedStep, lastOf, type RunState, setupOf, stepsOf } from "../../core/runs/steps/steps.ts";
import { isoTime } from "../../storage/paging.ts";

export function verdictOf({ gaps, criteria = [], explanation, judge, at }: LoggedStep<"review.ended">): Verdict {
  return {
    approved: gaps.length === 0,
    gaps,
    criteria,
    explanation: explanation ?? null,
    judge_run_id: judge ?? null,
    at: isoTime(at),
  };
}

export function reviewOf({ request, steps }: RunState): Pick<Run, "review" | "follows_run_id"> {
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
    ...(verdicts.length > 0 && { review: { verdicts, resolution: resolution ?? null } }),
    ...(request.follows !== undefined && { follows_run_id: request.follows }),
  };
}

/** Whether what the run has captured is still only a proposal. */
export const areNotesHeld = ({ steps }: RunState): boolean =>
  setupOf(steps)?.holdsNotes === true && !lastOf(steps, "notes.kept");
