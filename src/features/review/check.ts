import { type AgentHost, type AnswerCheck, lastOf, lastSince, truncateMiddle, turnsLeft } from "../../core/index.ts";
import { keepNotes } from "./notes.ts";
import { reviewAnswer } from "./round.ts";
import { isReviewed } from "./rules.ts";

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
