import { LIMITS } from "../../../contract/limits.ts";
import { openCompaction } from "../history/compaction/plan.ts";
import { isConsultation, workflowOf } from "../request.ts";
import { fullAnswer } from "../steps/outputs.ts";
import {
  askedForTools,
  callsInProgress,
  callsRun,
  inputOf,
  interruptionsOf,
  lastTurnCalls,
  type ToolCallState,
  textOf,
} from "../steps/queries.ts";
import { lastOf, lastSince, type RunState, type TurnStep } from "../steps/steps.ts";
import { isClientTool } from "../tool-calls/client-tools.ts";
import { type Action, fail, type LoopRules, type LoopState, toAction } from "./actions.ts";
import { turnProblem } from "./failures.ts";
import { awaitsAfterToolHooks, checkHooks } from "./hook-state.ts";
import { nextModelCall, nextTurn } from "./next-call.ts";
import { isSteered, skipForMessage } from "./pending-messages.ts";
import { recoverAnswer, recoverFailedCalls, repairOutput, requireCall } from "./recovery.ts";
import { readStructured } from "./structured.ts";

/** Work that crashes its process every time must not be paid for again and again. */
const MAX_INTERRUPTIONS = 3;
/** A turn may have any number of tool calls. The loop looks at the run's size again after this many. */
const CALLS_PER_ACTION = 50;

/** What a run does next. Pure, so resuming after a crash is only calling it again. */
export function nextAction(run: RunState, { spec, checks }: LoopRules): Action {
  const { steps } = run;
  const { task } = run.request;
  const interruptions = interruptionsOf(steps);
  if (interruptions.length >= MAX_INTERRUPTIONS) {
    const message = `The run was interrupted ${MAX_INTERRUPTIONS} times at the same step. Last: ${interruptions.at(-1)?.reason} Start it again once that is fixed.`;
    return fail({ code: "too_many_attempts", message });
  }

  if (run.chars > LIMITS.runChars) {
    const message = `The run has grown past ${LIMITS.runChars / 1e6} million characters. Split its work over several runs.`;
    return fail({ code: "too_large", message });
  }

  const started = lastOf(steps, "run.started");
  if (!started) return { kind: "start" };
  if (task.kind !== "conversation") return { kind: "advance", workflow: workflowOf(task) };
  if (!started.setup) return { kind: "start" };

  const rules = isConsultation(task) ? { fallback_model: spec.fallback_model } : spec;
  const state = { steps, task, setup: started.setup, spec: rules, checks };
  const turn = lastOf(steps, "model.ended");
  const compaction = openCompaction(steps);
  if (compaction) return { kind: "summarise", compaction };
  // Once the next call has been tried, the history before it is final, even if a hook has been added since.
  if (lastSince(steps, "model.started", ["model.ended"])) return nextModelCall(state);
  const pending = turn
    ? afterTurn(state, turn)
    : toAction(checkHooks(state, { point: "run_start" }, () => ({ input: task.input })));
  return pending ?? nextTurn(state);
}

/** What is left to do about the model's last turn. Undefined if the model should take another turn. */
function afterTurn(state: LoopState, turn: TurnStep): Action | undefined {
  const { steps, task } = state;
  const event = () => ({
    model: turn.model,
    output: textOf(turn.parts),
    tool_calls: lastTurnCalls(steps).map((call) => ({ tool: call.name, input: inputOf(call) })),
  });
  const blocked = checkHooks(state, { point: "after_model", occasion: turn.seq }, event);
  if (blocked) return toAction(blocked);

  // While calls are open, only those of the last action and of the next are looked at.
  const calls = callsInProgress(steps, CALLS_PER_ACTION) ?? lastTurnCalls(steps);
  const unfinished = calls.filter((call) => !call.result || awaitsAfterToolHooks(state, call));
  if (unfinished.length > 0) return skipForMessage(steps, calls) ?? { kind: "run-tools", task, calls: unfinished };
  const clientCalls = calls.filter(
    ({ name, result }) => result?.status === "ok" && isClientTool(task.clientTools, name),
  );
  if (clientCalls.length > 0)
    return isSteered(state) ? undefined : finishWithAnswer(state, turn, fullAnswer(steps), clientCalls);
  return askedForTools(turn) && callsRun(turn) ? recoverFailedCalls(state, calls) : afterAnswer(state, turn);
}

function afterAnswer(state: LoopState, turn: TurnStep): Action | undefined {
  const { steps, setup } = state;
  const problem = turnProblem(turn);
  // An answer check, if there is one, handles an empty answer.
  const isLeftToCheck =
    problem?.code === "empty_response" && state.checks.some((check) => check.appliesTo(state.task, state.spec));
  if (problem && !isLeftToCheck) return recoverAnswer(state, turn, problem);
  if (isSteered(state)) return undefined;
  if (state.task.clientTools?.mustCall) return requireCall(state);

  const answer = fullAnswer(steps);
  const read = !isLeftToCheck && setup.outputSchema && readStructured(answer, setup.outputSchema);
  if (read && "problem" in read) return repairOutput(state, read.problem);

  return finishWithAnswer(state, turn, answer);
}

const describeCall = (call: ToolCallState) =>
  `[The agent asks its caller to run ${call.name} with ${JSON.stringify(inputOf(call))}, and will go on from the result.]`;

/**
 * The model has given a complete answer in the right format, or has called tools of the run's caller. The run ends,
 * unless a check or a hook rejects the answer.
 */
function finishWithAnswer(
  state: LoopState,
  turn: TurnStep,
  answer: string,
  clientCalls: ToolCallState[] = [],
): Action | undefined {
  const claimed = [answer, ...clientCalls.map(describeCall)].join("\n");
  for (const check of state.checks) {
    const next = check.next(state, claimed);
    if (next) return next === "revise" ? undefined : next;
  }

  const ending = () => ({ status: "succeeded", output: answer });
  const blocked = toAction(checkHooks(state, { point: "run_end", occasion: turn.seq }, ending));
  if (blocked) return blocked;
  const pending = state.checks.map((check) => check.beforeSuccess(state)).find(Boolean);
  return pending ?? { kind: "finish", status: "succeeded", error: null };
}
