import { type Action, act, fail, type Scene, turnsLeft } from "./actions.ts";
import { obstacleAt } from "./checkpoints.ts";
import { faultOf, isGivenUp } from "./recovery.ts";
import { lastOf, stepsOf, stepsSince } from "./steps.ts";

/** How many turns before its limit a sub-agent is told to answer. */
const WRAP_UP_TURNS = 2;
const WRAP_UP = "You have almost no steps left. Give your final answer now, from what you have.";

export function nextTurn(scene: Scene): Action {
  const { steps, task, setup } = scene;
  const left = turnsLeft(scene);
  if (left <= 0) {
    const message = `The model was still calling tools after ${setup.maxSteps} turns. Raise \`max_steps\`, or give it a smaller task.`;
    return fail({ code: "max_steps", message });
  }
  const isNearLimit = task.subagent !== undefined && left < setup.maxSteps && left <= WRAP_UP_TURNS;
  if (isNearLimit && !lastOf(steps, "note")) return { kind: "record", step: { kind: "note", text: WRAP_UP } };

  const turn = setup.maxSteps - left + 1;
  return (
    act(
      obstacleAt(scene, { point: "before_model", occasion: turn }, () => ({
        model: setup.model,
        turn,
        input: task.input,
      })),
    ) ?? callModel(scene)
  );
}

/** Calls the model, after a pause if the provider has just failed, and the fallback model if it has failed for good. */
export function callModel(scene: Scene): Action {
  const { steps, task, setup, spec, now } = scene;
  const discarded = stepsOf(stepsSince(steps, "model.ended"), "model.discarded");
  const latest = discarded.at(-1);
  if (latest?.retryAt !== undefined && latest.retryAt > now)
    return { kind: "wait", reason: "retry", message: latest.message, until: latest.retryAt };
  if (latest?.reason === "context_overflow") return fail(faultOf(latest));

  const givenUp = stepsOf(steps, "model.discarded").filter(isGivenUp);
  const [model, fallback] = [setup.model, spec.fallback_model].filter(
    (name) => !givenUp.some((call) => call.model === name),
  );
  if (model === undefined) return fail(faultOf(givenUp.at(-1)));
  const cutShort = discarded.filter(({ reason }) => reason === "cut_by_cap").map((call) => call.model);
  const withholdTools = task.subagent !== undefined && turnsLeft(scene) === 1;
  return { kind: "call-model", task, setup, model, fallback, cutShort, withholdTools };
}
