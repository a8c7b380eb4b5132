import type { ToolDefinition } from "../../../models/types.ts";
import { findFencedCaptures } from "../../files/capture.ts";
import { attachmentsOf, type Entry, isRequest } from "../history/entries.ts";
import type { ModelTurn } from "../loop/actions.ts";
import { turnProblem } from "../loop/failures.ts";
import { isConsultation } from "../request.ts";
import { textOf } from "../steps/queries.ts";
import type { CallStartStep, DiscardReason, OutputLimit } from "../steps/steps.ts";
import type { EndStep } from "./call.ts";
import { type LimitHistory, loweredLimit, raisedLimit } from "./output-limit.ts";

export interface SentCall {
  turn: ModelTurn;
  history: Entry[];
  start: CallStartStep;
  tools?: ToolDefinition[];
}

/** Decides whether a call's outcome joins the history as a turn, or is discarded. `badTool` is a tool that the provider refused. */
export function turnOrDiscard(step: EndStep, { turn, history, start }: SentCall, badTool?: string): EndStep {
  const again =
    step.kind === "model.ended" && start.lowered ? undefined : withOtherLimit(step, start, turn.setup, turn);
  if (again) return again;
  if (step.kind === "model.discarded") {
    if (badTool !== undefined) return { ...step, reason: "bad_tool", tool: badTool };
    // Not every model accepts media, and one that does not must still be able to continue the session.
    const mayBeMedia =
      step.reason === "rejected" && attachmentsOf(history.filter((entry) => !isRequest(entry))).length > 0;
    return mayBeMedia ? { ...step, reason: "media" } : step;
  }

  const { parts, stop, ...end } = step;
  const text = textOf(parts);
  const discard = (reason: DiscardReason, message = turnProblem(step)?.message ?? "") =>
    ({ ...end, kind: "model.discarded", reason, message, text }) as const;
  if (stop === "refusal") return discard("declined");
  if (stop === "context_overflow") return discard("context_overflow");
  if (stop === "truncated" && start.lowered)
    return discard("cut_by_cap", "The answer was cut short, since a cap left room for no more.");

  const fenced = !isConsultation(turn.task) && text.includes("atomic_capture") ? findFencedCaptures(text) : [];
  return fenced.length > 0 ? { ...step, fenced } : step;
}

/** Discards a call's outcome, if another output limit may give a better one. */
export function withOtherLimit(
  step: EndStep,
  start: CallStartStep,
  limit: OutputLimit,
  earlier: LimitHistory,
): EndStep | undefined {
  if (step.kind === "model.discarded") {
    const mostTokens = step.reason === "transient" ? undefined : loweredLimit(limit, start, step.message);
    return mostTokens === undefined ? undefined : { ...step, reason: "limit_too_high", mostTokens };
  }
  if (step.stop !== "truncated" || earlier.isRaised || earlier.mostTokens !== undefined) return undefined;
  const { parts, stop: _, ...end } = step;
  const raised = raisedLimit(limit, start, parts);
  if (raised === undefined) return undefined;
  const message = `The answer was cut off, so it is asked for again with a limit of ${raised} tokens.`;
  return { ...end, kind: "model.discarded", reason: "truncated", message, text: textOf(parts) };
}
