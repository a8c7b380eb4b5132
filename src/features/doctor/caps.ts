import * as z from "zod";
import type { Failure } from "../../contract/errors.ts";
import { jsonBytes } from "../../contract/json.ts";
import type { Account, Budget } from "../../contract/money.ts";
import type { Settings } from "../../contract/settings.ts";
import {
  type AgentHost,
  boundInput,
  formatNanos,
  heldFor,
  localTime,
  MIN_OUTPUT_TOKENS,
  type Price,
  toNanos,
  worstCase,
} from "../../core/index.ts";
import { BYTES_PER_TOKEN } from "../../models/tokens.ts";
import { fail, orPass, pass, type Result, warn } from "./finding.ts";

/** The details in the error, and in the alert, of a call that a cap has stopped. */
const CapDetails = z.object({ cap: z.string(), limit_usd: z.number(), resets_at: z.string().nullable() });

interface NamedAccount extends Account {
  /** As errors and alerts name it. */
  cap: string;
  title: string;
  remedy: string;
}

function namedAccounts(budget: Budget, owner: "agent" | "fleet"): NamedAccount[] {
  return Object.entries(budget).map(([period, account]) => ({
    ...account,
    cap: owner === "fleet" ? `fleet_${period}` : period,
    title: `The ${owner}'s ${period} cap`,
    remedy: `Raise budget.${period}_usd in ${owner === "fleet" ? "the settings" : "agent.yaml"}, or wait until ${account.resets_at}.`,
  }));
}

const remainingOf = ({ limit_usd, spent_usd }: Account): number =>
  limit_usd === null ? Infinity : toNanos(limit_usd) - toNanos(spent_usd);

/** Whether this account stopped the call, and has been neither raised nor reset since. */
function isStillStoppedBy(details: unknown, { cap, limit_usd, resets_at }: NamedAccount): boolean {
  const stop = CapDetails.safeParse(details).data;
  return stop?.cap === cap && stop.limit_usd === limit_usd && stop.resets_at === resets_at;
}

/** `stops` holds the data of the fleet's latest `budget.exceeded` alerts. */
export function checkFleetCaps({ budget }: Settings, accounts: Budget, stops: unknown[]): Result[] {
  const caps = [budget.daily_usd, budget.monthly_usd];
  const remedy = `Set one with \`holdfast settings patch '{"budget": {"daily_usd": 25}}'\`.`;
  if (caps.includes(0)) return [fail("A cap of the fleet is zero, which stops every paid call.", remedy)];
  if (caps.every((cap) => cap === null)) return [warn("The fleet has no cap.", remedy)];
  const problems = namedAccounts(accounts, "fleet").flatMap((account) => {
    const remaining = remainingOf(account);
    if (remaining <= 0) return fail(`${account.title} is used up.`, account.remedy);
    if (!stops.some((stop) => isStillStoppedBy(stop, account))) return [];
    return warn(`${account.title} has stopped a call, and has ${formatNanos(remaining)} left.`, account.remedy);
  });
  return orPass(problems, "The fleet has a cap, and room under it.");
}

export interface Spending {
  agent: Budget;
  fleet: Budget;
  /** Why the latest run was skipped, if it was. */
  skip?: Failure;
}

export async function checkCaps(host: AgentHost, settings: Settings, spending: Spending): Promise<Result[]> {
  const { model, budget, max_output_tokens } = host.files.spec;
  const problemOf = await host.models.checker();
  // Another check reports this problem.
  if (problemOf(model)) return [];
  const price = await host.models.priceOf(model, settings);
  const bytes = firstRequestBytes(host, settings);
  const most = costOfCall(price, boundInput({ bytes, hasTools: true }), max_output_tokens);
  const least = costOfCall(price, bytes / BYTES_PER_TOKEN, Math.min(MIN_OUTPUT_TOKENS, max_output_tokens));
  if (most === 0) return [pass(`${model} costs nothing.`)];

  const caps = Object.entries({
    "budget.per_run_usd": budget.per_run_usd,
    "budget.per_session_daily_usd": budget.per_session_daily_usd,
    "budget.daily_usd": spending.agent.daily.limit_usd,
    "budget.monthly_usd": spending.agent.monthly.limit_usd,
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
    [...tooSmall, ...checkRemaining(spending, { least, most }), ...checkPerRunSkip(spending, budget.per_run_usd)],
    `Every cap has room for a first call, which holds about ${formatNanos(most)}.`,
  );
}

/** The estimates leave out a run's input, so a run that was actually skipped takes precedence over them. */
function checkRemaining({ agent, fleet, skip }: Spending, { least, most }: { least: number; most: number }): Result[] {
  return [...namedAccounts(agent, "agent"), ...namedAccounts(fleet, "fleet")].flatMap((account) => {
    const { title, remedy, spent_usd } = account;
    if (isStillStoppedBy(skip?.details, account))
      return fail(`${title} skipped the last run, and has no more room now.`, remedy);
    if (spent_usd === 0 || remainingOf(account) >= most) return [];
    return remainingOf(account) < least
      ? fail(`${title} is used up.`, remedy)
      : warn(`${title} has less left than the worst case of one call, so runs may be cut short or skipped.`, remedy);
  });
}

function checkPerRunSkip({ skip }: Spending, perRunUsd: number | null): Result[] {
  const stop = CapDetails.safeParse(skip?.details).data;
  if (stop?.cap !== "per_run" || stop.limit_usd !== perRunUsd) return [];
  return [warn("budget.per_run_usd was too low for the last run's first call.", "Raise it, or send a shorter input.")];
}

function firstRequestBytes(host: AgentHost, { timezone }: Settings): number {
  const today = localTime(host.now(), timezone).day;
  const tools = [...host.tools.all().values()].map((tool) => [tool.name, tool.description, tool.inputSchema]);
  return jsonBytes([host.files.prompt(today), tools]);
}

const costOfCall = (price: Price, inputTokens: number, maxOutputTokens: number): number =>
  heldFor({ ...worstCase(price, inputTokens), maxOutputTokens });
