import type { CapAction } from "../contract/money.ts";
import { type CompileContext, choose } from "./format.ts";
import { type BudgetSpec, DEFAULT_BUDGET } from "./keys/budget.ts";
import type { Guardrails } from "./markdown/guardrails.ts";

/** Merges key by key, so that a cap that only model.md sets still applies. */
export function compileBudget(context: CompileContext, guardrails: Guardrails, hasFallback: boolean): BudgetSpec {
  const { keys, report } = context;
  const yaml: Partial<BudgetSpec> = keys.budget;
  const chosen = <Key extends keyof BudgetSpec>(key: Key) =>
    choose<BudgetSpec[Key]>(context, `budget.${key}`, yaml[key], guardrails[key]);

  function setting<Key extends keyof BudgetSpec>(key: Key): BudgetSpec[Key] {
    const choice = chosen(key);
    return choice ? choice.value : DEFAULT_BUDGET[key];
  }

  function action(key: "daily_action" | "monthly_action"): CapAction | undefined {
    const choice = chosen(key);
    if (choice?.value !== "fallback" || hasFallback) return choice?.value;
    if (yaml[key]) report.error(choice.at, "`fallback` needs a `fallback_model`; add one, or choose another action");
    else report.warn(choice.at, "There is no fallback model, so this acts as `skip`; name one under `## Fallback`");
    return "skip";
  }

  /** model.md has a different default, which lets spending exceed the cap. */
  function defaultMonthlyAction(): CapAction {
    if (yaml.monthly_usd !== undefined || !guardrails.monthly_usd) return DEFAULT_BUDGET.monthly_action;
    const message = "With no `monthly_cap_action`, runs continue past this cap (`alert`); write `skip` to stop at it";
    report.warn(guardrails.monthly_usd.at, message);
    return "alert";
  }

  return {
    per_run_usd: setting("per_run_usd"),
    daily_usd: setting("daily_usd"),
    monthly_usd: setting("monthly_usd"),
    per_session_daily_usd: setting("per_session_daily_usd"),
    daily_action: action("daily_action") ?? DEFAULT_BUDGET.daily_action,
    monthly_action: action("monthly_action") ?? defaultMonthlyAction(),
    ceiling_multiple: setting("ceiling_multiple"),
    warn_at: setting("warn_at"),
  };
}
