import { type Action, act, type Scene, turnsLeft } from "./actions.ts";
import { changedText, hookKey, obstacleAt } from "./checkpoints.ts";
import { type Logged, lastOf, stepsOf, stepsSince } from "./steps.ts";

// A message is stored when it arrives, and joins the history in a step of its own, between two calls. So it changes
// no request that is on its way.

export function unheardMessages(steps: readonly Logged[]): Logged<"steered">[] {
  const last = lastOf(steps, "steering.heard")?.message ?? -1;
  return stepsOf(steps, "steered").filter(({ seq }) => seq > last);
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
