import { isApiError } from "../client/api-error.ts";
import type { Branches } from "./order.ts";
import { type Context, checkCount, type Flow, runStep, type Step } from "./step.ts";

/** Runs all steps concurrently on one input, and returns the outputs by name. A failure cancels the other steps. */
export function parallel<In, Outs>(steps: Branches<In, Outs>): Flow<In, Outs>;
export function parallel<In>(steps: Record<string, Step<In, unknown>>): Flow<In, Record<string, unknown>> {
  const named = Object.entries(steps);
  return async (input, context = {}) =>
    Object.fromEntries(
      await runConcurrently(named, named.length, context, async ([name, step], shared) => {
        return [name, await runStep(step, input, shared, name)] as const;
      }),
    );
}

/** Runs a step for each item, five at a time by default, and keeps their order. A failure cancels the rest. */
export function map<In, Out>(step: Step<In, Out>, { concurrency = 5 } = {}): Flow<readonly In[], Out[]> {
  checkCount("concurrency", concurrency);
  return async (items, context = {}) =>
    runConcurrently(items, concurrency, context, (item, shared, index) => runStep(step, item, shared, index));
}

/** Waits for the rest to stop before it throws, so a caller that then exits leaves no run behind. */
async function runConcurrently<Item, Out>(
  items: readonly Item[],
  concurrency: number,
  context: Context,
  work: (item: Item, context: Context, index: number) => Promise<Out>,
): Promise<Out[]> {
  const failed = new AbortController();
  const signals = context.signal ? [context.signal, failed.signal] : [failed.signal];
  const queue = items.entries();
  const outputs: Out[] = [];
  const errors: unknown[] = [];

  async function worker(): Promise<void> {
    // Each worker has its own signal, since Node warns of a leak when one signal has many listeners.
    const shared = { ...context, signal: AbortSignal.any(signals) };
    try {
      for (const [index, item] of queue) outputs[index] = await work(item, shared, index);
    } catch (error) {
      errors.push(error);
      failed.abort();
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, worker));
  if (errors.length === 0) return outputs;
  // A run that may still be spending money matters more than the error that cancelled it.
  throw errors.find((error) => isApiError(error, "not_cancelled")) ?? errors[0];
}
