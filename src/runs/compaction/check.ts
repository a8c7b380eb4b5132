import { HoldfastError } from "../../contract/errors.ts";
import { bindingOf } from "../../models/route.ts";
import { tokensIn } from "../../models/tokens.ts";
import { type ModelTurn, outputLimitOf } from "../actions.ts";
import { resolveModel } from "../connection.ts";
import type { Entry } from "../entries.ts";
import { specOf } from "../pins.ts";
import type { Runtime } from "../runtime.ts";
import type { RunState, Step } from "../steps.ts";
import { stepToFit } from "./fit.ts";

/** The step that compacts this turn's history, or begins to, if it does not fit the model as it is. */
export async function compactionFor(
  runtime: Runtime,
  { order, steps }: RunState,
  turn: ModelTurn,
  history: Entry[],
): Promise<Step | undefined> {
  const { task, setup, model, refused } = turn;
  const spec = specOf(runtime, order);
  const { price, tuning } = await resolveModel(runtime, model, spec);
  // The agent's own figure is for its own model. It can only narrow the window of another.
  const stated = [spec.context_window, model === spec.model && spec.context_window ? undefined : price.contextWindow];
  const [window] = stated.filter((tokens) => tokens !== undefined).sort((a, b) => a - b);
  const prompt = [...setup.prompt, setup.tools].reduce((sum, id) => sum + tokensIn(runtime.texts.get(id)), 0);
  const space = { model, binding: bindingOf({ model, tuning }), window, prompt, maxOutputTokens: outputLimitOf(turn) };
  const step = stepToFit(history, { steps, space, refusal: refused?.refusal, maySummarise: task.role === undefined });
  if (refused && !step) throw new HoldfastError(refused.error.code, refused.error.message);
  return step;
}
