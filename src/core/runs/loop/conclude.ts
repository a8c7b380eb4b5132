import { isReviewed } from "../../../features/review/rules.ts";
import { inputOf, type ToolCallState } from "../steps/queries.ts";
import { type LoggedStep, lastOf, stepsSince } from "../steps/steps.ts";
import { truncateMiddle } from "../workflows/quoted-input.ts";
import { type Action, type LoopState, toAction, turnsLeft } from "./actions.ts";
import { checkHooks } from "./hook-state.ts";

/** The message goes into alerts and lists. The verdict keeps every gap whole. */
const GAP_CHARS = 1500;

const describeCall = (call: ToolCallState) =>
  `[The agent asks its caller to run ${call.name} with ${JSON.stringify(inputOf(call))}, and will go on from the result.]`;

/**
 * The model has given a whole answer of the right form, or has `handed` calls to the run's caller. The run ends, unless
 * its review sends the answer back.
 */
export function conclude(
  state: LoopState,
  turn: LoggedStep<"model.ended">,
  answer: string,
  handed: ToolCallState[] = [],
): Action | undefined {
  const { steps, task, setup, spec } = state;
  const since = stepsSince(steps, "model.ended");
  const verdict = lastOf(since, "review.ended");
  if (!verdict && isReviewed(task, spec))
    return {
      kind: "review",
      task,
      answer: [answer, ...handed.map(describeCall)].join("\n"),
      turn: turn.seq,
      turnsLeft: turnsLeft(state),
    };
  if (verdict?.feedback) return undefined;
  if (verdict && verdict.gaps.length > 0) {
    const gaps = truncateMiddle(verdict.gaps.join(" "), GAP_CHARS);
    const message = `The run did not pass its review. ${gaps} Accept it, or send it back with a comment.`;
    return { kind: "finish", status: "escalated", error: { code: "review_rejected", message } };
  }

  const ending = () => ({ status: "succeeded", output: answer });
  const objection = toAction(checkHooks(state, { point: "run_end", occasion: turn.seq }, ending));
  if (objection) return objection;
  if (setup.holdsNotes && !lastOf(since, "notes.kept")) return { kind: "keep-notes" };
  return { kind: "finish", status: "succeeded", error: null };
}
