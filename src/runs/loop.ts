import type { Failure } from "../contract/errors.ts";
import type { AgentSpec } from "../spec/agent-spec.ts";
import { askedForTools, callsRun, type ToolCallState, toolCallsOf } from "./queries.ts";
import { faultOf, isGivenUp, turnProblem } from "./recovery.ts";
import { batchEnding, resultsOf } from "./slots.ts";
import {
  type Conversation,
  type Delegations,
  type Ending,
  type HelperBatch,
  type Logged,
  lastOf,
  type RunState,
  type Setup,
  stepsOf,
  stepsSince,
  type Wait,
} from "./steps.ts";

/** Work that crashes its process every time must not be paid for again and again. */
const MAX_ATTEMPTS = 3;

/** How many turns before its limit a sub-agent is told to answer. */
const WRAP_UP_TURNS = 2;
const WRAP_UP = "You have almost no steps left. Give your final answer now, from what you have.";

export interface ModelTurn {
  task: Conversation;
  setup: Setup;
  model: string;
  /** For a cap whose action is `fallback`. */
  fallback: string | undefined;
  /** The models whose answer a lowered limit has just cut short. A still lower limit would cut it again. */
  cutShort: string[];
  withholdTools: boolean;
}

export type Action =
  | { kind: "start" }
  | ({ kind: "call-model" } & ModelTurn)
  | { kind: "run-tools"; task: Conversation; calls: ToolCallState[] }
  | { kind: "note"; text: string }
  | { kind: "reserve-batch" | "work-batch"; task: HelperBatch | Delegations }
  | ({ kind: "wait" } & Wait)
  | ({ kind: "finish" } & Ending);

/** What a run does next. Pure, so resuming after a crash is only calling it again. */
export function nextAction(run: RunState, spec: Pick<AgentSpec, "fallback_model">, now: number): Action {
  const sinceProgress = stepsSince(run.steps, "model.ended", "tool.ended", "child.reported");
  const interruptions = stepsOf(sinceProgress, "run.interrupted");
  if (interruptions.length >= MAX_ATTEMPTS) {
    const message = `The run was interrupted ${MAX_ATTEMPTS} times at the same step. Last: ${interruptions.at(-1)?.reason} Start it again once that is mended.`;
    return fail({ code: "too_many_attempts", message });
  }

  const { task } = run.order;
  const started = lastOf(run.steps, "run.started");
  if (task.kind !== "conversation") return started ? nextInBatch(run, task) : { kind: "start" };
  if (!started?.setup) return { kind: "start" };
  return nextInConversation(run.steps, { task, setup: started.setup, fallback: spec.fallback_model }, now);
}

function nextInConversation(
  steps: Logged[],
  turn: Pick<ModelTurn, "task" | "setup" | "fallback">,
  now: number,
): Action {
  const { task, setup } = turn;
  const unanswered = toolCallsOf(steps).filter(({ result }) => !result);
  if (unanswered.length > 0) return { kind: "run-tools", task, calls: unanswered };

  const turns = stepsOf(steps, "model.ended");
  const last = turns.at(-1);
  if (last && !(askedForTools(last) && callsRun(last))) {
    const problem = turnProblem(last);
    return problem ? fail(problem) : { kind: "finish", status: "succeeded", error: null };
  }

  const turnsLeft = setup.maxSteps - turns.length;
  if (turnsLeft <= 0) {
    const message = `The model was still calling tools after ${setup.maxSteps} turns. Raise \`max_steps\`, or give it a smaller task.`;
    return fail({ code: "max_steps", message });
  }
  const isSubagent = task.subagent !== undefined;
  if (isSubagent && last && turnsLeft <= WRAP_UP_TURNS && !lastOf(steps, "note"))
    return { kind: "note", text: WRAP_UP };

  return nextCall(steps, { ...turn, withholdTools: isSubagent && turnsLeft === 1 }, now);
}

/** Calls the model, after a pause if the provider has just failed, and the fallback model if it has failed for good. */
function nextCall(steps: Logged[], turn: Omit<ModelTurn, "model" | "cutShort">, now: number): Action {
  const discarded = stepsOf(stepsSince(steps, "model.ended"), "model.discarded");
  const latest = discarded.at(-1);
  if (latest?.retryAt !== undefined && latest.retryAt > now) {
    return { kind: "wait", reason: "retry", message: latest.message, until: latest.retryAt };
  }
  if (latest?.reason === "context_overflow") return fail(faultOf(latest));

  const givenUp = stepsOf(steps, "model.discarded").filter(isGivenUp);
  const [model, fallback] = [turn.setup.model, turn.fallback].filter(
    (name) => !givenUp.some((call) => call.model === name),
  );
  if (model === undefined) return fail(faultOf(givenUp.at(-1)));
  const cutShort = discarded.filter(({ reason }) => reason === "cut_by_cap").map((call) => call.model);
  return { kind: "call-model", ...turn, model, fallback, cutShort };
}

function nextInBatch(run: RunState, task: HelperBatch | Delegations): Action {
  if (!lastOf(run.steps, "batch.reserved")) return { kind: "reserve-batch", task };
  const ending = batchEnding(resultsOf(run));
  return ending ? { kind: "finish", ...ending } : { kind: "work-batch", task };
}

const fail = (error: Failure): Action => ({ kind: "finish", status: "failed", error });
