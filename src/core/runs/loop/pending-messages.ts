import { failedResult } from "../../tools/pipeline.ts";
import { approvalFor } from "../approvals/state.ts";
import { type ToolCallState, toolCallAt } from "../steps/queries.ts";
import { type LoggedStep, lastOf, type Steps, stepsOf, stepsSince } from "../steps/steps.ts";
import { type Action, type LoopState, toAction, turnsLeft } from "./actions.ts";
import { changedText, checkHooks, hookKey } from "./hook-state.ts";

// A steering message is stored when it arrives, and joins the history in a step of its own, between two model calls. So
// it never changes a request that is in flight.

export function pendingMessages(steps: Steps): LoggedStep<"steered">[] {
  const last = lastOf(steps, "steering.heard")?.message ?? -1;
  return stepsOf(steps, "steered").filter(({ seq }) => seq > last);
}

const hasPendingMessage = (steps: Steps) =>
  (lastOf(steps, "steered")?.seq ?? -1) > (lastOf(steps, "steering.heard")?.message ?? -1);

export const SUPERSEDED = {
  code: "cancelled",
  message:
    "This call did not go ahead, because a new message arrived first. Read it, and call again if that is still wanted.",
} as const;

/**
 * Whether a call that needs approval is dropped because of a pending message. That includes an approved call that has
 * not started. A denial still applies, and so does the answer to a question.
 */
export function isSuperseded(steps: Steps, ref: string, approvalKey: string): boolean {
  if (!hasPendingMessage(steps)) return false;
  const status = approvalFor(steps, approvalKey)?.decision?.status ?? "void";
  return status === "void" || (status === "approved" && !toolCallAt(steps, ref)?.started);
}

/** Once a message has cancelled one of a turn's calls, the rest that have not started are dropped too. */
export function skipForMessage(steps: Steps, calls: ToolCallState[]): Action | undefined {
  const wasCancelled = ({ result }: ToolCallState) =>
    result?.status === "error" && result.output.startsWith(`${SUPERSEDED.code}:`);
  if (!hasPendingMessage(steps) || !calls.some(wasCancelled)) return undefined;
  const call = calls.find(({ started, result }) => !started && !result);
  return call && { kind: "record", step: { kind: "tool.ended", ref: call.ref, ...failedResult(SUPERSEDED) } };
}

/** Whether a message requires another turn, although the model has answered. */
export function isSteered(state: LoopState): boolean {
  if (lastOf(stepsSince(state.steps, "model.ended"), "steering.heard")) return true;
  return turnsLeft(state) > 0 && pendingMessages(state.steps).length > 0;
}

/** A message passes the same hooks as the run's input. */
export function steeringAction(state: LoopState): Action | undefined {
  const [message] = pendingMessages(state.steps);
  if (!message) return undefined;
  const event = () => ({ input: message.text, steering: true });
  const decision = checkHooks(state, { point: "run_start", occasion: message.seq }, event);
  return toAction(decision) ?? { kind: "record", step: { kind: "steering.heard", message: message.seq } };
}

export function receivedText(steps: Steps, { message }: LoggedStep<"steering.heard">): string {
  const sent = stepsOf(steps, "steered").find(({ seq }) => seq === message);
  return changedText(steps, hookKey("run_start", message), "input") ?? sent?.text ?? "";
}
