import { failed } from "../../tools/pipeline.ts";
import { approvalFor } from "../approvals/approval-state.ts";
import { type ToolCallState, toolCallAt } from "../steps/queries.ts";
import { type Logged, lastOf, stepsOf, stepsSince } from "../steps/steps.ts";
import { type Action, act, type Scene, turnsLeft } from "./actions.ts";
import { changedText, hookKey, obstacleAt } from "./hook-state.ts";

// A message is stored when it arrives, and joins the history in a step of its own, between two calls. So it changes
// no request that is on its way.

export function unheardMessages(steps: readonly Logged[]): Logged<"steered">[] {
  const last = lastOf(steps, "steering.heard")?.message ?? -1;
  return stepsOf(steps, "steered").filter(({ seq }) => seq > last);
}

const hasUnheardMessage = (steps: readonly Logged[]) =>
  (lastOf(steps, "steered")?.seq ?? -1) > (lastOf(steps, "steering.heard")?.message ?? -1);

export const SUPERSEDED = {
  code: "cancelled",
  message:
    "This call did not go ahead, because a new message arrived first. Read it, and call again if that is still wanted.",
} as const;

/**
 * Whether a call that needs a person is dropped for a message that the model has yet to get. Even an approved one is,
 * unless it has started. A refusal stands, and so does the answer to a question.
 */
export function isSuperseded(steps: readonly Logged[], ref: string, approvalKey: string): boolean {
  if (!hasUnheardMessage(steps)) return false;
  const status = approvalFor(steps, approvalKey)?.decision?.status ?? "void";
  return status === "void" || (status === "approved" && !toolCallAt(steps, ref)?.started);
}

/** Once a message has cancelled one of a turn's calls, the rest that have not started are dropped too. */
export function skipForMessage(steps: readonly Logged[], calls: ToolCallState[]): Action | undefined {
  const wasCancelled = ({ result }: ToolCallState) =>
    result?.status === "error" && result.output.startsWith(`${SUPERSEDED.code}:`);
  if (!hasUnheardMessage(steps) || !calls.some(wasCancelled)) return undefined;
  const call = calls.find(({ started, result }) => !started && !result);
  return call && { kind: "record", step: { kind: "tool.ended", ref: call.ref, ...failed(SUPERSEDED) } };
}

/** Whether the model has to speak again, though it has answered. */
export function isSteered(scene: Scene): boolean {
  if (lastOf(stepsSince(scene.steps, "model.ended"), "steering.heard")) return true;
  return turnsLeft(scene) > 0 && unheardMessages(scene.steps).length > 0;
}

/** A message passes the same hooks as the run's input. */
export function hearMessage(scene: Scene): Action | undefined {
  const [message] = unheardMessages(scene.steps);
  if (!message) return undefined;
  const event = () => ({ input: message.text, steering: true });
  const obstacle = obstacleAt(scene, { point: "run_start", occasion: message.seq }, event);
  return act(obstacle) ?? { kind: "record", step: { kind: "steering.heard", message: message.seq } };
}

export function heardText(steps: readonly Logged[], { message }: Logged<"steering.heard">): string {
  const sent = stepsOf(steps, "steered").find(({ seq }) => seq === message);
  return changedText(steps, hookKey("run_start", message), "input") ?? sent?.text ?? "";
}
