import type { RunOptions } from "../client/index.ts";

/** The context that one execution of a flow passes to each step. */
export interface Context extends Pick<RunOptions, "signal" | "onApproval" | "onEvent"> {
  /** Identifies the execution and the step's position in it. An execution with the same key reuses its runs. */
  key?: string;
  /** Set when a failure leads to another attempt. A stored failure is then replayed instead of being run again. */
  expectsFailure?: boolean;
}

/** Any function can be a step. A slow one should honour `context.signal`. */
export type Step<In, Out> = (input: In, context: Context) => Out | Promise<Out>;

/** The result of composing steps. It is itself a step, and its context is optional. */
export type Flow<In, Out> = (input: In, context?: Context) => Promise<Out>;

/** An error raised by the flow itself. `output` is the value that it rejected. */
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

/** Runs a step with its position appended to the context's key, unless the flow has been aborted. */
export async function runStep<In, Out>(
  step: Step<In, Out>,
  input: In,
  context: Context,
  position: string | number,
): Promise<Out> {
  context.signal?.throwIfAborted();
  return step(input, { ...context, key: context.key && `${context.key}/${encodeURIComponent(position)}` });
}

export function checkCount(name: string, count: number): void {
  if (!Number.isInteger(count) || count < 1) throw new RangeError(`${name} must be a positive integer, not ${count}.`);
}
