import { HoldfastError } from "../../../../contract/errors.ts";
import { modelFingerprint } from "../../../../models/route.ts";
import { estimateTokens } from "../../../../models/tokens.ts";
import type { ModelTurn } from "../../loop/actions.ts";
import { type ResolvedModel, windowOf } from "../../model-call/connection.ts";
import { outputTokensOf, thinks } from "../../model-call/output-limit.ts";
import { specOf } from "../../pins.ts";
import type { Runtime } from "../../runtime.ts";
import type { RunState, Step } from "../../steps/steps.ts";
import type { Entry } from "../entries.ts";
import { stepToFit } from "./fit.ts";

/** The step that compacts this turn's history, or starts to, if it does not fit the model's window. */
export function compactionFor(
  runtime: Pick<Runtime, "files" | "format" | "texts">,
  { request, steps }: RunState,
  { turn, target, history }: { turn: ModelTurn; target: ResolvedModel; history: Entry[] },
): Step | undefined {
  const { task, setup, model, refused } = turn;
  const space = {
    model,
    binding: modelFingerprint(target),
    window: windowOf(target, specOf(runtime, request)),
    prompt: [...setup.prompt, setup.tools].reduce((sum, id) => sum + estimateTokens(runtime.texts.get(id)), 0),
    maxOutputTokens: outputTokensOf(setup, thinks(target, history), turn),
  };
  const step = stepToFit(history, { steps, space, refusal: refused?.refusal, maySummarise: task.role === undefined });
  if (refused && !step) throw new HoldfastError(refused.error.code, refused.error.message);
  return step;
}
