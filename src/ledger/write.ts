import { and, eq, getTableColumns, lte, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import { HoldfastError } from "../contract/errors.ts";
import { isAmong } from "../storage/database.ts";
import type { LedgerEntry } from "./entries.ts";
import { alerts, approvals, audit, calls, runs, schedules } from "./schema.ts";

export type Ledger = DrizzleD1Database;

const BLANK_RUN = { input: "", output: null, error: null, session: null, revision: Number.MAX_SAFE_INTEGER };

/** Writes a batch of entries in one transaction. */
export async function writeEntries(ledger: Ledger, entries: LedgerEntry[]): Promise<void> {
  const all = <Key extends keyof LedgerEntry>(key: Key) => entries.flatMap((entry) => entry[key] ?? []);
  const latestRuns = [...new Map(all("run").map((run) => [run.id, run])).values()];

  const [first, ...rest] = [
    ...upsert(ledger, runs, latestRuns),
    ...upsert(ledger, approvals, all("approval")),
    ...upsert(ledger, schedules, all("schedule")),
    ...insert(ledger, calls, all("call")),
    ...upsert(ledger, alerts, all("alert"), ["revision", "count", "deliveries", "last_at"]),
    ...insert(ledger, audit, all("audit")),
    ...all("erase").flatMap(({ agent, until }) => [
      ledger.delete(approvals).where(and(eq(approvals.agent, agent), lte(approvals.created_at, until))),
      ledger.delete(alerts).where(and(eq(alerts.agent, agent), lte(alerts.created_at, until))),
      ledger
        .update(runs)
        .set(BLANK_RUN)
        .where(and(eq(runs.agent, agent), lte(runs.created_at, until))),
    ]),
    ...all("eraseRuns").flatMap(({ ids }) => [
      ledger.delete(approvals).where(isAmong(approvals.run_id, ids)),
      ledger.delete(alerts).where(isAmong(alerts.run_id, ids)),
      ledger.update(runs).set(BLANK_RUN).where(isAmong(runs.id, ids)),
    ]),
  ];
  try {
    if (first) await ledger.batch([first, ...rest]);
  } catch (error) {
    throw isBadRow(error) ? new HoldfastError("invalid_request", error.message) : error;
  }
}

function insert(ledger: Ledger, table: SQLiteTable, rows: object[]) {
  return rows.length === 0 ? [] : [ledger.insert(table).select(selectFrom(table, rows)).onConflictDoNothing()];
}

/** A higher revision replaces the columns in `names`. */
function upsert(
  ledger: Ledger,
  table: typeof runs | typeof approvals | typeof schedules | typeof alerts,
  rows: object[],
  names = Object.keys(getTableColumns(table)),
) {
  if (rows.length === 0) return [];
  const set = Object.fromEntries(names.map((name) => [name, sql`excluded.${sql.identifier(name)}`]));
  const setWhere = sql`excluded.revision > ${table.revision}`;
  return [ledger.insert(table).select(selectFrom(table, rows)).onConflictDoUpdate({ target: table.id, set, setWhere })];
}

/** The rows as a SELECT over one JSON parameter, since D1 binds at most 100 values to a statement. */
function selectFrom(table: SQLiteTable, rows: object[]) {
  const values = Object.keys(getTableColumns(table)).map((name) => `value ->> '${name}'`);
  const json = JSON.stringify(rows, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value));
  return sql`select ${sql.raw(values.join(", "))} from json_each(${json}) where true`;
}

function isBadRow(error: unknown): error is Error {
  return error instanceof Error && /SQLITE_(CONSTRAINT|TOOBIG|MISMATCH)/.test(error.message);
}
