import { findFencedCaptures } from "../vault/capture.ts";
import type { ModelTurn } from "./actions.ts";
import type { EndStep } from "./call.ts";
import { attachmentsOf, type Entry, isRequest } from "./entries.ts";
import { textOf } from "./queries.ts";
import { turnProblem } from "./recovery.ts";
import type { DiscardReason } from "./steps.ts";

/** Decides whether a call's outcome joins the history as a turn, or is discarded for a remedy. */
export function turnOrDiscard(
  step: EndStep,
  { turn, history, lowered }: { turn: ModelTurn; history: Entry[]; lowered?: boolean },
): EndStep {
  if (step.kind === "model.discarded") {
    // Not every model takes media, and one that does not must still be able to go on with the session.
    const mayBeMedia =
      step.reason === "rejected" && attachmentsOf(history.filter((entry) => !isRequest(entry))).length > 0;
    return mayBeMedia ? { ...step, reason: "media" } : step;
  }

  const { parts, stop, ...end } = step;
  const text = textOf(parts);
  const discard = (reason: DiscardReason, message = turnProblem(step)?.message ?? ""): EndStep => ({
    ...end,
    kind: "model.discarded",
    reason,
    message,
    text,
  });
  if (stop === "refusal") return discard("declined");
  if (stop === "context_overflow") return discard("context_overflow");
  if (stop === "truncated" && lowered)
    return discard("cut_by_cap", "The answer was cut short, since a cap left room for no more.");
  if (stop === "truncated" && turn.setup.outputCeiling && !turn.isRaised)
    return discard(
      "truncated",
      `The answer was cut off, so it is asked for again with a limit of ${turn.setup.outputCeiling} tokens.`,
    );

  const fenced = turn.task.role === undefined && text.includes("atomic_capture") ? findFencedCaptures(text) : [];
  return fenced.length > 0 ? { ...step, fenced } : step;
}
