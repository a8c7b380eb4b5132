import { openRemoteCall } from "../steps/queries.ts";
import { type LoggedStep, lastOf, stepsOf, stepsSince } from "../steps/steps.ts";
import { type Action, fail, type LoopState, type ModelTurn, toAction, turnsLeft } from "./actions.ts";
import { failureOfCall, isFinalFailure } from "./failures.ts";
import { checkHooks } from "./hook-state.ts";
import { steeringAction } from "./pending-messages.ts";

/** How many turns before its limit a sub-agent is told to answer. */
const WRAP_UP_TURNS = 2;
const WRAP_UP = "You have almost no steps left. Give your final answer now, from what you have.";
const MALFORMED =
  "Your last reply could not be parsed. Write it again, and keep exactly to the schema of any tool that you call.";

export function nextTurn(state: LoopState): Action {
  const { steps, task, setup } = state;
  const left = turnsLeft(state);
  if (left <= 0) {
    const message = `The model was still calling tools after ${setup.maxSteps} turns. Raise \`max_steps\`, or give it a smaller task.`;
    return fail({ code: "max_steps", message });
  }
  const isNearLimit = task.subagent !== undefined && left < setup.maxSteps && left <= WRAP_UP_TURNS;
  if (isNearLimit && !stepsOf(steps, "note").some(({ cause }) => cause === "wrap_up"))
    return { kind: "record", step: { kind: "note", text: WRAP_UP, cause: "wrap_up" } };

  const turn = setup.maxSteps - left + 1;
  const event = () => ({ model: setup.model, turn, input: task.input });
  return toAction(checkHooks(state, { point: "before_model", occasion: turn }, event)) ?? nextModelCall(state);
}

/** Calls the model, or the fallback model if that one has failed permanently or has already taken over. */
export function nextModelCall(state: LoopState): Action {
  const { steps, task, setup, spec } = state;
  const recent = stepsSince(steps, "model.ended");
  const discarded = stepsOf(recent, "model.discarded");
  const overflows = discarded.filter(({ reason }) => reason === "context_overflow");
  if (overflows.length > 1) return fail(failureOfCall(overflows.at(-1)));

  const failures = stepsOf(steps, "model.discarded");
  const givenUp = failures.filter((call) => call.reason !== "context_overflow" && isFinalFailure(call));
  const models = [setup.model, spec.fallback_model].filter((name) => !givenUp.some((call) => call.model === name));
  // Switching back in mid-run would lose the provider's cache and the model's thinking.
  const hasTakenOver =
    lastOf(steps, "model.ended")?.model === spec.fallback_model &&
    failures.some(({ reason }) => reason === "transient");
  const [model, fallback] = hasTakenOver && spec.fallback_model ? models.reverse() : models;
  if (model === undefined) return fail(failureOfCall(givenUp.at(-1)));

  const latest = discarded.at(-1);
  if (latest?.reason === "malformed" && !stepsOf(recent, "note").some(({ cause }) => cause === "malformed"))
    return { kind: "record", step: { kind: "note", text: MALFORMED, cause: "malformed" } };

  const turn: ModelTurn = {
    task,
    setup,
    model,
    fallback,
    cutShort: discarded.filter(({ reason }) => reason === "cut_by_cap").map((call) => call.model),
    withholdTools: task.subagent !== undefined && turnsLeft(state) === 1,
    isRaised: failures.some(({ reason }) => reason === "truncated"),
    mostTokens: failures.findLast(({ mostTokens }) => mostTokens !== undefined)?.mostTokens,
    omittedTools: failures.flatMap(({ tool }) => tool ?? []),
    refused: refusalIn(steps),
  };
  const steering = steeringAction(state);
  return steering && !openRemoteCall(steps) ? steering : { kind: "call-model", ...turn };
}

/** A refusal of the history that no compaction has resolved yet. */
function refusalIn(steps: LoggedStep[]): ModelTurn["refused"] {
  const call = lastOf(stepsSince(steps, "model.ended", "compacted"), "model.discarded");
  if (call?.reason !== "context_overflow" && call?.reason !== "media") return undefined;
  return { refusal: call.reason === "media" ? "media" : "too_long", error: failureOfCall(call) };
}
