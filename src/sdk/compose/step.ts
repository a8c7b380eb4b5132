import type { RunOptions } from "../client/index.ts";

/** What one execution of a flow hands to each of its steps. */
export interface Context extends Pick<RunOptions, "signal" | "onApproval" | "onEvent"> {
  /** Names this execution, and below that the step's place in it. Another one with this key reuses its runs. */
  key?: string;
  /** Set where a failure leads to another try. A stored failure is then part of the path to follow again. */
  expectsFailure?: boolean;
}

/** Any function is a step. One that takes long should heed `context.signal`. */
export type Step<In, Out> = (input: In, context: Context) => Out | Promise<Out>;

/** What composing steps gives: a step again, which can be called with no context. */
export type Flow<In, Out> = (input: In, context?: Context) => Promise<Out>;

/** A flow's own verdict. `output` is what it would not take. */
export class FlowError extends Error {
  override name = "FlowError";
  readonly code: "rejected" | "no_route" | "max_rounds";
  readonly output: unknown;

  constructor(code: FlowError["code"], message: string, output: unknown) {
    super(message);
    this.code = code;
    this.output = output;
  }
}

/** Runs a step at its place below the context's, unless the flow has been aborted. */
export async function perform<In, Out>(
  step: Step<In, Out>,
  input: In,
  context: Context,
  place: string | number,
): Promise<Out> {
  context.signal?.throwIfAborted();
  return step(input, { ...context, key: context.key && `${context.key}/${encodeURIComponent(place)}` });
}

export function checkCount(name: string, count: number): void {
  if (!Number.isInteger(count) || count < 1) throw new RangeError(`${name} is a whole number from 1 up, not ${count}.`);
}
