import { type Action, act, type Scene, turnsLeft } from "./actions.ts";
import { obstacleAt } from "./checkpoints.ts";
import { review } from "./review.ts";
import { isOwnVoice, type Logged, lastOf, stepsSince } from "./steps.ts";

/** The model has given a whole answer, of the right form. The run ends, unless its review sends the answer back. */
export function conclude(scene: Scene, turn: Logged<"model.ended">, answer: string): Action | undefined {
  const { steps, task, spec } = scene;
  const verdict = lastOf(stepsSince(steps, "model.ended"), "review.ended");
  if (!verdict && spec.review && isOwnVoice(task))
    return { kind: "record", step: review(steps, spec.review, turnsLeft(scene)) };
  if (verdict?.feedback) return undefined;
  if (verdict && verdict.gaps.length > 0) {
    const message = `The run did not pass its review. ${verdict.gaps.join(" ")} Read its tool calls to see why.`;
    return { kind: "finish", status: "escalated", error: { code: "review_rejected", message } };
  }

  const ending = () => ({ status: "succeeded", output: answer });
  return (
    act(obstacleAt(scene, { point: "run_end", occasion: turn.seq }, ending)) ?? {
      kind: "finish",
      status: "succeeded",
      error: null,
    }
  );
}
