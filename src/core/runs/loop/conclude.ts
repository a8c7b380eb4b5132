import { inputOf, type ToolCallState } from "../steps/queries.ts";
import type { LoggedStep } from "../steps/steps.ts";
import { type Action, type LoopState, toAction } from "./actions.ts";
import { checkHooks } from "./hook-state.ts";

const describeCall = (call: ToolCallState) =>
  `[The agent asks its caller to run ${call.name} with ${JSON.stringify(inputOf(call))}, and will go on from the result.]`;

/**
 * The model has given a complete answer in the right format, or has called tools of the run's caller. The run ends,
 * unless a check or a hook rejects the answer.
 */
export function conclude(
  state: LoopState,
  turn: LoggedStep<"model.ended">,
  answer: string,
  handed: ToolCallState[] = [],
): Action | undefined {
  const claimed = [answer, ...handed.map(describeCall)].join("\n");
  for (const check of state.checks) {
    const next = check.next(state, claimed);
    if (next) return next === "revise" ? undefined : next;
  }

  const ending = () => ({ status: "succeeded", output: answer });
  const objection = toAction(checkHooks(state, { point: "run_end", occasion: turn.seq }, ending));
  if (objection) return objection;
  return (
    state.checks.map((check) => check.beforeSuccess(state)).find(Boolean) ?? {
      kind: "finish",
      status: "succeeded",
      error: null,
    }
  );
}
