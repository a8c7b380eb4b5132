import { boundInput, MIN_OUTPUT_TOKENS } from "../budget/bounds.ts";
import { formatNanos, toNanos } from "../budget/money.ts";
import { type Price, worstCase } from "../budget/prices.ts";
import { isHoldfastError } from "../contract/errors.ts";
import { jsonBytes } from "../contract/json.ts";
import type { Budget } from "../contract/money.ts";
import type { Settings } from "../contract/settings.ts";
import { routeOf } from "../models/route.ts";
import { BYTES_PER_TOKEN } from "../models/tokens.ts";
import { modelCheckerFor, priceOf, resolveModel } from "../runs/connection.ts";
import type { Runtime } from "../runs/runtime.ts";
import { allTools } from "../runs/setup.ts";
import { localTime } from "../runs/today.ts";
import type { AgentSpec } from "../spec/agent-spec.ts";
import { fail, failWith, orPass, pass, type Result, warn } from "./finding.ts";

function modelsOf({ model, fallback_model, helper_model, review, subagents }: AgentSpec): string[] {
  const named = [model, fallback_model, helper_model, review?.model, ...Object.values(subagents).map((s) => s.model)];
  return [...new Set(named.filter((name) => name !== undefined))];
}

export async function checkKeys(runtime: Runtime): Promise<Result[]> {
  const models = modelsOf(runtime.vault.spec);
  const problemOf = (model: string) =>
    resolveModel(runtime, model).then(
      () => [],
      (error: unknown) => (isHoldfastError(error) && error.code === "model_unpriced" ? [] : [failWith(error)]),
    );
  const problems = (await Promise.all(models.map(problemOf))).flat();
  return orPass(problems, `The provider of ${models.join(", ")} is set up.`);
}

export async function checkPrices({ vault, code }: Runtime, settings: Settings): Promise<Result[]> {
  const problems = modelsOf(vault.spec).map(async (model) => {
    try {
      await priceOf(routeOf(model, settings), settings, code.providers);
      return [];
    } catch (error) {
      return [failWith(error)];
    }
  });
  return orPass((await Promise.all(problems)).flat(), "Each model has a price.");
}

export async function checkCaps(runtime: Runtime, settings: Settings, accounts: Budget): Promise<Result[]> {
  const { model, budget, max_output_tokens } = runtime.vault.spec;
  const problemOf = await modelCheckerFor(settings, runtime.code.providers);
  // Another check says why.
  if (problemOf(model)) return [];
  const price = await priceOf(routeOf(model, settings), settings, runtime.code.providers);
  const bytes = firstRequestBytes(runtime, settings);
  const most = costOfCall(price, boundInput({ bytes, hasTools: true }), max_output_tokens);
  const least = costOfCall(price, bytes / BYTES_PER_TOKEN, Math.min(MIN_OUTPUT_TOKENS, max_output_tokens));
  if (most === 0) return [pass(`${model} costs nothing.`)];

  const caps = Object.entries({
    "budget.per_run_usd": budget.per_run_usd,
    "budget.per_session_daily_usd": budget.per_session_daily_usd,
    "budget.daily_usd": accounts.daily.limit_usd,
    "budget.monthly_usd": accounts.monthly.limit_usd,
    "The fleet's budget.daily_usd": settings.budget.daily_usd,
    "The fleet's budget.monthly_usd": settings.budget.monthly_usd,
  });
  const remedy = `Raise it to ${formatNanos(most)} or more, or lower \`max_output_tokens\`, or choose a cheaper model.`;
  const tooSmall = caps.flatMap(([key, usd]) => {
    if (usd === null || toNanos(usd) >= most) return [];
    const allows = `${key} allows ${formatNanos(toNanos(usd))}`;
    return toNanos(usd) < least
      ? fail(`${allows}, too little for a single call of ${model}.`, remedy)
      : warn(`${allows}, less than the worst case of one call, so answers may be cut short or refused.`, remedy);
  });
  return orPass(
    [...tooSmall, ...usedUp(accounts, least)],
    `Every cap has room for a first call, which holds about ${formatNanos(most)}.`,
  );
}

/** The accounts that have been spent down to less than `nanos`. */
export function usedUp(accounts: Budget, nanos: number): Result[] {
  return Object.entries(accounts).flatMap(([period, { limit_usd, spent_usd, resets_at }]) =>
    limit_usd !== null && spent_usd > 0 && toNanos(limit_usd - spent_usd) < nanos
      ? warn(`The ${period} cap is used up.`, `Raise budget.${period}_usd, or wait until ${resets_at}.`)
      : [],
  );
}

function firstRequestBytes(runtime: Runtime, { timezone }: Settings): number {
  const today = localTime(runtime.now(), timezone).day;
  const tools = [...allTools(runtime).values()].map((tool) => [tool.name, tool.description, tool.inputSchema]);
  return jsonBytes([runtime.vault.prompt(today), tools]);
}

function costOfCall(price: Price, inputTokens: number, outputTokens: number): number {
  const { inputNanos, nanosPerOutputToken } = worstCase(price, inputTokens);
  return Math.ceil(inputNanos + nanosPerOutputToken * outputTokens);
}
