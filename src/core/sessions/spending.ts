import { NO_USAGE } from "../budget/bounds.ts";
import { isCallEnd } from "../runs/steps/queries.ts";
import { type LoggedStep, stepsOf } from "../runs/steps/steps.ts";
import type { Spending } from "./store.ts";

/** What a step adds to its session's totals. A child reports its total cost, and may do so again as that rises. */
export function spendingOf(step: LoggedStep, steps: readonly LoggedStep[]): Spending | undefined {
  if (isCallEnd(step)) return step.charge;
  if (step.kind !== "child.reported") return undefined;
  const earlier = stepsOf(steps, "child.reported").findLast(({ id, seq }) => id === step.id && seq < step.seq);
  return { usage: NO_USAGE, nanos: step.nanos - (earlier?.nanos ?? 0), estimated: step.estimated };
}
