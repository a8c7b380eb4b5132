import type { Failure } from "../../../contract/errors.ts";
import { parseArguments } from "../../../models/normalize.ts";
import { askedForTools, type ToolCallState, textOf, toolCallsOf } from "../steps/queries.ts";
import { type LoggedStep, type NoteCause, stepsOf, stepsSince, type TurnStep } from "../steps/steps.ts";
import { type Action, fail, type LoopState, turnsLeft } from "./actions.ts";
import { turnProblem } from "./failures.ts";
import { MAX_REPAIRS } from "./structured.ts";

// Recovery from a bad turn: a note to the model, and failure if it keeps happening. Each function returns undefined
// once the model should take another turn.

const MAX_CONTINUATIONS = 3;
const MAX_EMPTY_RETRIES = 2;
/** Turns in a row. */
const MAX_MALFORMED = 4;
const REPEATS = { warnAt: 3, failAt: 5 };

/** For a turn that was cut off or empty. */
export function recoverAnswer(state: LoopState, turn: TurnStep, problem: Failure): Action | undefined {
  const times = streak(state.steps, (earlier) => turnProblem(earlier)?.code === problem.code);
  if (problem.code === "output_truncated" && times <= MAX_CONTINUATIONS)
    return addNote(state, "truncated", continuationOf(turn), problem);
  if (problem.code === "empty_response" && times <= MAX_EMPTY_RETRIES)
    return addNote(state, "empty", "Your reply was empty. Give your answer, or call a tool.", problem);
  return fail(problem);
}

function continuationOf(turn: TurnStep): string {
  const cause = "Your reply was cut off at the output limit";
  if (askedForTools(turn))
    return `${cause}, so none of its tool calls ran. Make them again, fewer or shorter at a time.`;
  if (textOf(turn.parts) === "") return `${cause} before it began. Think less, and answer.`;
  return `${cause}. Continue from its very last character, with no preface, and repeat nothing.`;
}

export function repairOutput(state: LoopState, problem: string): Action | undefined {
  const message = `The answer does not fit \`output_schema\`. ${problem} Simplify the schema, or use a stronger model.`;
  const text = `Your answer does not fit the schema. ${problem} Answer again, with the JSON alone.`;
  return askAgain(state, "invalid_output", text, message);
}

/** For an answer in text, where the caller requires a call of one of its own tools. */
export function requireCall(state: LoopState): Action | undefined {
  const names = state.task.clientTools?.definitions.map(({ name }) => name).join(", ");
  const message = `The model answered with text, but the request requires a call of one of: ${names}. Use a stronger model.`;
  const text = `Do not answer with text. Call one of these tools: ${names}.`;
  return askAgain(state, "call_required", text, message);
}

function askAgain(state: LoopState, cause: NoteCause, text: string, failureMessage: string): Action | undefined {
  const failure = { code: "invalid_output", message: failureMessage } as const;
  if (countNotes(state.steps, cause) >= MAX_REPAIRS && !hasNewNote(state, cause)) return fail(failure);
  return addNote(state, cause, text, failure);
}

/** For a turn whose calls have all failed. Their results say why; this stops a model that does not learn from them. */
export function recoverFailedCalls(state: LoopState, calls: ToolCallState[]): Action | undefined {
  if (!calls.every(hasFailed) || turnsLeft(state) <= 0) return undefined;
  const all = toolCallsOf(state.steps);
  const failing = (test: (made: ToolCallState[]) => boolean) =>
    streak(state.steps, ({ seq }) => {
      const made = all.filter(({ ref }) => ref.startsWith(`${seq}-`));
      return made.length > 0 && made.every(hasFailed) && test(made);
    });

  if (failing((made) => made.every(isMalformed)) >= MAX_MALFORMED) {
    const message = `For ${MAX_MALFORMED} turns in a row the model's tool arguments were not a JSON object. Use a stronger model, or simpler tools.`;
    return fail({ code: "invalid_tool_input", message });
  }
  if (calls.every(isMalformed)) return undefined;

  const times = failing((made) => signatureOf(made) === signatureOf(calls));
  const last = `${calls[0]?.name}: ${calls[0]?.result?.output.slice(0, 300).toWellFormed()}`;
  const message = `The model made the same failing call ${times} times in a row. Fix the tool, or tell the model what to do when it fails. ${last}`;
  const failure = { code: "repeated_failure", message } as const;
  if (times >= REPEATS.failAt) return fail(failure);
  const text = `You have made the same call ${times} times, and it has failed each time. Try another way, or say what is blocking you.`;
  return times === REPEATS.warnAt ? addNote(state, "repeating", text, failure) : undefined;
}

const hasFailed = ({ result }: ToolCallState) => result?.status === "error" || result?.status === "denied";

const isMalformed = (call: ToolCallState) => call.arguments.trim() !== "" && parseArguments(call.arguments) === null;

const signatureOf = (calls: ToolCallState[]) =>
  JSON.stringify(calls.map((call) => [call.name, parseArguments(call.arguments) ?? call.arguments]));

/** How many of the latest turns in a row pass the test. */
function streak(steps: LoggedStep[], test: (turn: TurnStep) => boolean): number {
  const turns = stepsOf(steps, "model.ended");
  return turns.length - 1 - turns.findLastIndex((turn) => !test(turn));
}

const countNotes = (steps: LoggedStep[], cause: NoteCause) =>
  stepsOf(steps, "note").filter((note) => note.cause === cause).length;

const hasNewNote = ({ steps }: LoopState, cause: NoteCause) => countNotes(stepsSince(steps, "model.ended"), cause) > 0;

function addNote(state: LoopState, cause: NoteCause, text: string, ifNoTurnIsLeft: Failure): Action | undefined {
  if (hasNewNote(state, cause)) return undefined;
  return turnsLeft(state) > 0 ? { kind: "record", step: { kind: "note", text, cause } } : fail(ifNoTurnIsLeft);
}
