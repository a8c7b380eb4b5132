import type { Budget } from "../../contract/money.ts";
import type { Accounts } from "../budget/accounts.ts";
import { agentAccounts, type EffectiveLimits, fleetAccounts } from "../budget/payers.ts";
import type { Spending } from "../ledger/costs.ts";

const accountsOf = (agent: string | null, terms: EffectiveLimits) =>
  agent === null ? fleetAccounts(terms) : agentAccounts(agent, terms, { fallback: true });

/** An agent's accounts, or the fleet's. */
export function budgetOf(agent: string | null, accounts: Accounts, terms: EffectiveLimits): Budget {
  const [daily, monthly] = accountsOf(agent, terms);
  return { daily: accounts.statement(daily), monthly: accounts.statement(monthly) };
}

export function spendingOf(agents: string[], accounts: Accounts, terms: EffectiveLimits): Spending {
  return {
    calendar: terms.calendar,
    openHolds: accounts.openHolds,
    accounts: [null, ...agents].map((agent) => {
      const [daily, monthly] = accountsOf(agent, terms);
      return { agent, day: accounts.spentOn(daily), month: accounts.spentOn(monthly) };
    }),
  };
}
