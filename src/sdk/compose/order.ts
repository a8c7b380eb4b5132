import { type Context, checkCount, type Flow, FlowError, runStep, type Step } from "./step.ts";

/** Passes each step's output to the next step. For more than six steps, nest sequences. */
export function sequence<A, B, C>(...steps: [Step<A, B>, Step<B, C>]): Flow<A, C>;
export function sequence<A, B, C, D>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>]): Flow<A, D>;
export function sequence<A, B, C, D, E>(...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>]): Flow<A, E>;
export function sequence<A, B, C, D, E, F>(
  ...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>, Step<E, F>]
): Flow<A, F>;
export function sequence<A, B, C, D, E, F, G>(
  ...steps: [Step<A, B>, Step<B, C>, Step<C, D>, Step<D, E>, Step<E, F>, Step<F, G>]
): Flow<A, G>;
export function sequence(...steps: Step<unknown, unknown>[]): Flow<unknown, unknown> {
  return async (input, context = {}) => {
    let value = input;
    for (const [index, step] of steps.entries()) value = await runStep(step, value, context, index);
    return value;
  };
}

/** Named steps that share one input. The record infers the input type, and the mapped type each output type. */
export type Branches<In, Outs> = Record<string, Step<In, unknown>> & { [Name in keyof Outs]: Step<In, Outs[Name]> };

/** Runs the route that `choose` names, with the same input. The name is trimmed, since models add whitespace. */
export function route<In, Outs, Otherwise = never>(
  choose: Step<In, string>,
  routes: Branches<In, Outs>,
  otherwise?: Step<In, Otherwise>,
): Flow<In, Outs[keyof Outs] | Otherwise>;
export function route<In>(
  choose: Step<In, string>,
  routes: Record<string, Step<In, unknown>>,
  otherwise?: Step<In, unknown>,
): Flow<In, unknown> {
  const byName = new Map(Object.entries(routes));
  return async (input, context = {}) => {
    const name = (await runStep(choose, input, context, "choose")).trim();
    const chosen = byName.get(name);
    if (chosen) return runStep(chosen, input, context, `to:${name}`);
    if (otherwise) return runStep(otherwise, input, context, "otherwise");
    const names = [...byName.keys()].join(", ");
    throw new FlowError("no_route", `${JSON.stringify(name.slice(0, 100))} is not one of the routes: ${names}.`, name);
  };
}

export interface IterateOptions<Value> {
  until: Step<Value, boolean>;
  /** Defaults to 5. */
  maxRounds?: number;
}

/** Feeds a step its own output until `until` returns true. The step runs at least once. */
export function iterate<Value>(step: Step<Value, Value>, options: IterateOptions<Value>): Flow<Value, Value> {
  const { until, maxRounds = 5 } = options;
  checkCount("maxRounds", maxRounds);
  return async (input: Value, context: Context = {}) => {
    let value = input;
    for (let round = 0; round < maxRounds; round++) {
      value = await runStep(step, value, context, round);
      if (await runStep(until, value, context, `until:${round}`)) return value;
    }
    throw new FlowError("max_rounds", `The output did not pass its check after ${maxRounds} rounds.`, value);
  };
}
