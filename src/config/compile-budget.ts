import type { CapAction } from "../contract/money.ts";
import { type CompileContext, choose } from "./format.ts";
import { type BudgetSpec, DEFAULT_BUDGET } from "./keys/budget.ts";
import type { Guardrails } from "./markdown/guardrails.ts";

/** Key by key, so that a cap which only the vault sets still holds. */
export function compileBudget(context: CompileContext, vault: Guardrails, hasFallback: boolean): BudgetSpec {
  const { keys, report } = context;
  const own: Partial<BudgetSpec> = keys.budget;
  const chosen = <Key extends keyof BudgetSpec>(key: Key) =>
    choose<BudgetSpec[Key]>(context, `budget.${key}`, own[key], vault[key]);

  function setting<Key extends keyof BudgetSpec>(key: Key): BudgetSpec[Key] {
    const found = chosen(key);
    return found ? found.value : DEFAULT_BUDGET[key];
  }

  function action(key: "daily_action" | "monthly_action"): CapAction | undefined {
    const found = chosen(key);
    if (found?.value !== "fallback" || hasFallback) return found?.value;
    if (own[key]) report.error(found.at, "`fallback` needs a `fallback_model`; add one, or choose another action");
    else report.warn(found.at, "There is no fallback model, so this acts as `skip`; name one under `## Fallback`");
    return "skip";
  }

  /** The vault format's default differs from ours, and lets the bill pass the cap. */
  function unwrittenMonthlyAction(): CapAction {
    if (own.monthly_usd !== undefined || !vault.monthly_usd) return DEFAULT_BUDGET.monthly_action;
    const message = "With no `monthly_cap_action`, runs go on past this cap (`alert`); write `skip` to stop at it";
    report.warn(vault.monthly_usd.at, message);
    return "alert";
  }

  return {
    per_run_usd: setting("per_run_usd"),
    daily_usd: setting("daily_usd"),
    monthly_usd: setting("monthly_usd"),
    per_session_daily_usd: setting("per_session_daily_usd"),
    daily_action: action("daily_action") ?? DEFAULT_BUDGET.daily_action,
    monthly_action: action("monthly_action") ?? unwrittenMonthlyAction(),
    ceiling_multiple: setting("ceiling_multiple"),
    warn_at: setting("warn_at"),
  };
}
