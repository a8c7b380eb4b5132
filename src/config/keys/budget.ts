import * as z from "zod";
import { LIMITS } from "../../contract/limits.ts";
import { CapAction } from "../../contract/money.ts";

const HOW_TO_WRITE_DOLLARS = `write dollars as a plain number from 0 to ${LIMITS.capUsd}, such as 1.50`;
export const CapUsd = z.number(HOW_TO_WRITE_DOLLARS).min(0).max(LIMITS.capUsd);

export const Thresholds = z
  .array(z.number("write a share of the cap, above 0 and at most 1, such as 0.8").gt(0).max(1))
  .max(10)
  .transform((shares) => [...new Set(shares)].sort((a, b) => a - b));

const BudgetSpec = z.strictObject({
  per_run_usd: CapUsd.nullable(),
  daily_usd: CapUsd.nullable(),
  monthly_usd: CapUsd.nullable(),
  per_session_daily_usd: CapUsd.nullable(),
  daily_action: CapAction,
  monthly_action: CapAction,
  ceiling_multiple: z.number().min(1).max(10),
  warn_at: Thresholds,
});

/** Caps in dollars. Null is no cap; zero stops paid calls. */
export type BudgetSpec = z.infer<typeof BudgetSpec>;

/** Defaults are applied later, after merging with `model.md`. */
export const Budget = BudgetSpec.partial();

export const DEFAULT_BUDGET: BudgetSpec = {
  per_run_usd: 5,
  daily_usd: null,
  monthly_usd: null,
  per_session_daily_usd: null,
  daily_action: "skip",
  monthly_action: "skip",
  ceiling_multiple: 2,
  warn_at: [0.5, 0.8],
};
