import { and, count, desc, gte, lt, lte, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import * as z from "zod";
import type { CostCheck, CostQuery, Costs } from "../../contract/money.ts";
import { readCursor, toCursor } from "../../storage/paging.ts";
import { type Calendar, forecastMonth } from "../budget/calendar.ts";
import { toDollars } from "../budget/money.ts";
import { equals, isVisible, type VisibleAgents } from "./lists.ts";
import { calls } from "./schema.ts";
import type { Ledger } from "./write.ts";

const sum = (value: SQLiteColumn | SQL) => sql<number>`coalesce(sum(${value}), 0)`;
const isDay = (bound: string) => !bound.includes("T");
const inMonth = ({ month }: Calendar) => and(gte(calls.day, `${month.label}-01`), lte(calls.day, `${month.label}-31`));

function between({ from, to }: CostQuery): SQL | undefined {
  return and(
    from === undefined ? undefined : isDay(from) ? gte(calls.day, from) : gte(calls.created_at, Date.parse(from)),
    to === undefined ? undefined : isDay(to) ? lte(calls.day, to) : lt(calls.created_at, Date.parse(to)),
  );
}

export async function sumCosts(
  ledger: Ledger,
  query: CostQuery,
  { agents, calendar, now }: { agents: VisibleAgents; calendar: Calendar; now: number },
): Promise<Costs> {
  const ofAgents = and(isVisible(calls.agent, agents), equals(calls.agent, query.agent));
  const key = calls[query.group_by];
  const [groups, [month]] = await Promise.all([
    ledger
      .select({
        key,
        calls: count(),
        input_tokens: sum(calls.input_tokens),
        cache_read_tokens: sum(calls.cache_read_tokens),
        cache_write_tokens: sum(calls.cache_write_tokens),
        output_tokens: sum(calls.output_tokens),
        cost: sum(calls.cost),
        estimated: sum(sql`${calls.cost} * ${calls.cost_estimated}`),
        saved: sum(calls.cache_saved),
      })
      .from(calls)
      .where(and(ofAgents, between(query)))
      .groupBy(key)
      .orderBy(desc(query.group_by === "day" ? key : sum(calls.cost)), key),
    ledger
      .select({ spent: sum(calls.cost) })
      .from(calls)
      .where(and(ofAgents, inMonth(calendar))),
  ]);

  const total = (of: "cost" | "estimated" | "saved") =>
    toDollars(groups.reduce((nanos, group) => nanos + group[of], 0));
  const spent = month?.spent ?? 0;
  const start = readCursor(query.cursor, z.int().min(0)) ?? 0;
  const end = start + (query.limit ?? Infinity);
  return {
    total_usd: total("cost"),
    estimated_usd: total("estimated"),
    cache_saved_usd: total("saved"),
    month: { spent_usd: toDollars(spent), forecast_usd: toDollars(forecastMonth(spent, calendar, now)) },
    items: groups.slice(start, end).map(({ cost, estimated, saved, ...group }) => ({
      [query.group_by]: group.key,
      ...group,
      cost_usd: toDollars(cost),
      estimated_usd: toDollars(estimated),
      cache_saved_usd: toDollars(saved),
    })),
    next_cursor: end < groups.length ? toCursor(end) : null,
  };
}

/** Spending according to the accounts, in nano-dollars. `agent` is null for the fleet's own accounts. */
export interface Spending {
  calendar: Calendar;
  openHolds: number;
  accounts: { agent: string | null; day: number; month: number }[];
}

/** Compares the accounts with the ledger. They are written separately, so a match shows that neither lost a call. */
export async function checkCosts(ledger: Ledger, { calendar, openHolds, accounts }: Spending): Promise<CostCheck> {
  const sums = { day: sum(sql`${calls.cost} * (${calls.day} = ${calendar.day.label})`), month: sum(calls.cost) };
  const [[fleet], payers] = await Promise.all([
    // No account paid for an imported call.
    ledger
      .select(sums)
      .from(calls)
      .where(and(inMonth(calendar), sql`${calls.paid_by} <> '[]'`)),
    ledger
      .select({ agent: sql<string>`payer.value`, ...sums })
      .from(calls)
      .crossJoin(sql`json_each(${calls.paid_by}) as payer`)
      .where(inMonth(calendar))
      .groupBy(sql`payer.value`),
  ]);
  const byPayer = new Map(payers.map((row) => [row.agent, row]));
  const sumsOf = (agent: string | null) => (agent === null ? fleet : byPayer.get(agent));

  const items = accounts.flatMap((account) =>
    (["day", "month"] as const).map((period) => ({
      agent: account.agent,
      period: calendar[period].label,
      account_usd: toDollars(account[period]),
      ledger_usd: toDollars(sumsOf(account.agent)?.[period] ?? 0),
    })),
  );
  return { agrees: items.every((item) => item.account_usd === item.ledger_usd), open_holds: openHolds, items };
}
