import { type Action, fail, type Scene, turnsLeft } from "./actions.ts";
import { type Logged, stepsOf, stepsSince } from "./steps.ts";
import { MAX_REPAIRS } from "./structured.ts";

/** Tells the model what is wrong with its answer. Nothing, once it has been told and is to speak again. */
export function repairOutput(scene: Scene, problem: string): Action | undefined {
  const repairs = (steps: Logged[]) => stepsOf(steps, "note").filter(({ cause }) => cause === "invalid_output").length;
  if (repairs(stepsSince(scene.steps, "model.ended")) > 0) return undefined;
  if (repairs(scene.steps) >= MAX_REPAIRS || turnsLeft(scene) <= 0) {
    const message = `The answer does not fit \`output_schema\`. ${problem} Simplify the schema, or use a stronger model.`;
    return fail({ code: "invalid_output", message });
  }
  const text = `Your answer does not fit the schema. ${problem} Answer again, with the JSON alone.`;
  return { kind: "record", step: { kind: "note", text, cause: "invalid_output" } };
}
