import type { CapAction } from "../../contract/money.ts";
import type { Calendar, Period } from "./calendar.ts";
import type { AccountLimit, CapName, Caps, HoldItem } from "./holds.ts";
import { toNanos } from "./money.ts";

const FLEET_WARN_AT = [0.5, 0.8];

/** The caps in force now. */
export interface EffectiveLimits {
  calendar: Calendar;
  fleet: Pick<Caps, "daily_usd" | "monthly_usd">;
  capsOf(agent: string): Caps;
}

export const chainKey = (id: string): string => `chain/${id}`;

/** Every account that pays for a call, each once. */
export function accountsOf(ask: HoldItem, limits: EffectiveLimits): AccountLimit[] {
  const accounts = ask.payers.flatMap(({ run, agent, session }) => {
    const caps = limits.capsOf(agent);
    const lifted = ask.critical && agent === ask.payers[0]?.agent;
    return [
      account({ key: `run/${run}`, name: "per_run", agent, capUsd: caps.per_run_usd }),
      ...agentAccounts(agent, limits, ask).map((own) => (lifted ? { ...own, limit: null } : own)),
      ...(session === null ? [] : [sessionAccount(agent, session, limits)]),
    ];
  });
  const { chain, payers } = ask;
  if (chain)
    accounts.push(
      account({ key: chainKey(chain.id), name: "per_chain", agent: payers[0]?.agent ?? null, capUsd: chain.capUsd }),
    );
  return [...new Map([...accounts, ...fleetAccounts(limits)].map((one) => [one.key, one])).values()];
}

export function agentAccounts(
  agent: string,
  limits: EffectiveLimits,
  { fallback }: { fallback: boolean },
): [AccountLimit, AccountLimit] {
  const caps = limits.capsOf(agent);
  const of = (name: CapName, period: Period, capUsd: number | null, action: CapAction) => {
    const passesCap = action === "alert" || (action === "fallback" && fallback);
    const multiple = passesCap ? caps.ceiling_multiple : 1;
    const key = `${period.label}/agent/${agent}`;
    return account({ key, name, agent, capUsd, period, action, multiple, warnAt: caps.warn_at });
  };
  return [
    of("daily", limits.calendar.day, caps.daily_usd, caps.daily_action),
    of("monthly", limits.calendar.month, caps.monthly_usd, caps.monthly_action),
  ];
}

export function fleetAccounts({ calendar, fleet }: EffectiveLimits): [AccountLimit, AccountLimit] {
  const of = (name: CapName, period: Period, capUsd: number | null) =>
    account({ key: `${period.label}/fleet`, name, agent: null, capUsd, period, warnAt: FLEET_WARN_AT });
  return [of("fleet_daily", calendar.day, fleet.daily_usd), of("fleet_monthly", calendar.month, fleet.monthly_usd)];
}

function sessionAccount(agent: string, session: string, limits: EffectiveLimits): AccountLimit {
  const period = limits.calendar.day;
  const capUsd = limits.capsOf(agent).per_session_daily_usd;
  return account({ key: `${period.label}/session/${agent}/${session}`, name: "session_daily", agent, capUsd, period });
}

interface AccountOptions extends Pick<AccountLimit, "key" | "name" | "agent"> {
  capUsd: number | null;
  period?: Period;
  action?: CapAction;
  multiple?: number;
  warnAt?: number[];
}

function account(options: AccountOptions): AccountLimit {
  const { key, name, agent, capUsd, period, action = "skip", multiple = 1, warnAt = [] } = options;
  const cap = capUsd === null ? null : toNanos(capUsd);
  const limit = capUsd === null ? null : toNanos(capUsd * multiple);
  return { key, name, agent, cap, limit, action, warnAt, resetsAt: period?.endsAt ?? null };
}
