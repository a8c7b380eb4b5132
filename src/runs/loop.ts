import type { Failure } from "../contract/errors.ts";
import type { AgentSpec } from "../spec/agent-spec.ts";
import { type Checkpoint, changedText, hookKey, type Obstacle, obstacleAt } from "./checkpoints.ts";
import { askedForTools, callsRun, inputOf, type ToolCallState, textOf, toolCallsOf } from "./queries.ts";
import { faultOf, isGivenUp, turnProblem } from "./recovery.ts";
import { review } from "./review.ts";
import { batchEnding, resultsOf } from "./slots.ts";
import {
  type Conversation,
  type Delegations,
  type Ending,
  type HelperBatch,
  isOwnVoice,
  type Logged,
  lastOf,
  type ProcedureTask,
  type RunState,
  type Setup,
  type Step,
  stepsOf,
  stepsSince,
  type Wait,
} from "./steps.ts";
import { MAX_REPAIRS, readStructured } from "./structured.ts";

/** Work that crashes its process every time must not be paid for again and again. */
const MAX_ATTEMPTS = 3;
const PROGRESS = ["model.ended", "tool.ended", "child.reported", "noted"] as const;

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
  | { kind: "pass-checkpoint"; checkpoint: Checkpoint }
  | { kind: "record"; step: Step }
  | { kind: "reserve-batch" | "work-batch"; task: HelperBatch | Delegations }
  | { kind: "advance"; task: ProcedureTask }
  | ({ kind: "wait" } & Wait)
  | ({ kind: "finish" } & Ending);

type Rules = Partial<Pick<AgentSpec, "fallback_model" | "hooks" | "review">>;

/** A conversation that has started. */
interface Scene {
  steps: Logged[];
  task: Conversation;
  setup: Setup;
  spec: Rules;
  now: number;
}

/** What a run does next. Pure, so resuming after a crash is only calling it again. */
export function nextAction(run: RunState, spec: Rules, now: number): Action {
  const {
    steps,
    order: { task },
  } = run;
  const interruptions = stepsOf(stepsSince(steps, ...PROGRESS), "run.interrupted");
  if (interruptions.length >= MAX_ATTEMPTS) {
    const message = `The run was interrupted ${MAX_ATTEMPTS} times at the same step. Last: ${interruptions.at(-1)?.reason} Start it again once that is mended.`;
    return fail({ code: "too_many_attempts", message });
  }

  const started = lastOf(steps, "run.started");
  if (!started) return { kind: "start" };
  if (task.kind === "procedure") return { kind: "advance", task };
  if (task.kind !== "conversation") return nextInBatch(run, task);
  if (!started.setup) return { kind: "start" };

  const rules = task.role === undefined ? spec : { fallback_model: spec.fallback_model };
  const scene = { steps, task, setup: started.setup, spec: rules, now };
  const turn = lastOf(steps, "model.ended");
  // Once the next call has been tried, the history before it is closed, even to a hook that is added now.
  if (lastOf(stepsSince(steps, "model.ended"), "model.started")) return callModel(scene);
  return (
    (turn ? afterTurn(scene, turn) : act(obstacleAt(scene, { point: "run_start" }, () => ({ input: task.input })))) ??
    nextTurn(scene)
  );
}

/** What is left to do about the model's last turn. Nothing, if the model is to speak again. */
function afterTurn(scene: Scene, turn: Logged<"model.ended">): Action | undefined {
  const { steps, task } = scene;
  const calls = toolCallsOf(steps.slice(steps.indexOf(turn)));
  const shown = (call: ToolCallState) => ({ tool: call.name, input: inputOf(call) });
  const said = () => ({ model: turn.model, output: textOf(turn.parts), tool_calls: calls.map(shown) });
  const objection = obstacleAt(scene, { point: "after_model", occasion: turn.seq }, said);
  if (objection) return act(objection);

  for (const call of calls) {
    const { ref, name, started, result } = call;
    const heard = () => ({ ...shown(call), status: result?.status, output: result?.output });
    // A refusal here withholds the output, and the run goes on.
    const obstacle = started && result && obstacleAt(scene, { point: "after_tool", occasion: ref, tool: name }, heard);
    if (obstacle && obstacle.kind === "pass-checkpoint") return obstacle;
  }
  const unanswered = calls.filter(({ result }) => !result);
  if (unanswered.length > 0) return { kind: "run-tools", task, calls: unanswered };
  return askedForTools(turn) && callsRun(turn) ? undefined : conclude(scene, turn);
}

/** The model has answered. The run ends, unless its review sends the answer back. */
function conclude(scene: Scene, turn: Logged<"model.ended">): Action | undefined {
  const { steps, task, setup, spec } = scene;
  const problem = turnProblem(turn);
  if (problem) return fail(problem);

  const answer = changedText(steps, hookKey("after_model", turn.seq), "output") ?? textOf(turn.parts);
  const read = setup.outputSchema && readStructured(answer, setup.outputSchema);
  if (read && "problem" in read) return repairOutput(scene, read.problem);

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

/** Tells the model what is wrong with its answer. Nothing, once it has been told and is to speak again. */
function repairOutput(scene: Scene, problem: string): Action | undefined {
  const repairs = (steps: Logged[]) => stepsOf(steps, "note").filter(({ cause }) => cause === "invalid_output").length;
  if (repairs(stepsSince(scene.steps, "model.ended")) > 0) return undefined;
  if (repairs(scene.steps) >= MAX_REPAIRS || turnsLeft(scene) <= 0) {
    const message = `The answer does not fit \`output_schema\`. ${problem} Simplify the schema, or use a stronger model.`;
    return fail({ code: "invalid_output", message });
  }
  const text = `Your answer does not fit the schema. ${problem} Answer again, with the JSON alone.`;
  return { kind: "record", step: { kind: "note", text, cause: "invalid_output" } };
}

function nextTurn(scene: Scene): Action {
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
function callModel(scene: Scene): Action {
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

function nextInBatch(run: RunState, task: HelperBatch | Delegations): Action {
  if (!lastOf(run.steps, "batch.reserved")) return { kind: "reserve-batch", task };
  const ending = batchEnding(resultsOf(run));
  return ending ? { kind: "finish", ...ending } : { kind: "work-batch", task };
}

const turnsLeft = ({ steps, setup }: Scene): number => setup.maxSteps - stepsOf(steps, "model.ended").length;

const act = (obstacle: Obstacle | undefined): Action | undefined =>
  obstacle?.kind === "refused" ? fail(obstacle.error) : obstacle;

const fail = (error: Failure): Action => ({ kind: "finish", status: "failed", error });
