import type { Budget } from "../../contract/money.ts";
import type { Accounts } from "../budget/accounts.ts";
import { agentAccounts, type EffectiveLimits, fleetAccounts } from "../budget/payers.ts";
import type { Spending } from "../ledger/costs.ts";

const accountsOf = (agent: string | null, limits: EffectiveLimits) =>
  agent === null ? fleetAccounts(limits) : agentAccounts(agent, limits, { fallback: true });

/** An agent's accounts, or the fleet's. */
export function budgetOf(agent: string | null, accounts: Accounts, limits: EffectiveLimits): Budget {
  const [daily, monthly] = accountsOf(agent, limits);
  return { daily: accounts.statement(daily), monthly: accounts.statement(monthly) };
}

export function spendingOf(agents: string[], accounts: Accounts, limits: EffectiveLimits): Spending {
  return {
    calendar: limits.calendar,
    openHolds: accounts.openHolds,
    accounts: [null, ...agents].map((agent) => {
      const [daily, monthly] = accountsOf(agent, limits);
      return { agent, day: accounts.spentOn(daily), month: accounts.spentOn(monthly) };
    }),
  };
}
