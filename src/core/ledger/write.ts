import { and, eq, getTableColumns, lte, type Query, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import { HoldfastError } from "../../contract/errors.ts";
import { isAmong } from "../../storage/database.ts";
import type { LedgerEntry } from "./entries.ts";
import { approvals, audit, calls, IS_ERASED_UNFINISHED, ledgerRuns } from "./schema.ts";

export type Ledger = DrizzleD1Database & { $client: D1Database };

type LedgerTable = SQLiteTable & { id: SQLiteColumn };

const BLANK_RUN = {
  input: "",
  output: null,
  truncated: false,
  error: null,
  session: null,
  revision: Number.MAX_SAFE_INTEGER,
};

/** Writes a batch of entries in one transaction, together with the features' queries for them. */
export async function writeEntries(ledger: Ledger, entries: LedgerEntry[], more: Query[] = []): Promise<void> {
  const all = <Key extends keyof LedgerEntry>(key: Key) => entries.flatMap((entry) => entry[key] ?? []);
  const latestRuns = [...new Map(all("run").map((run) => [run.id, run])).values()];

  const writes = [
    ...upsert(ledger, ledgerRuns, latestRuns),
    ...upsert(ledger, approvals, all("approval")),

    ...upsert(ledger, calls, all("call")),

    ...upsert(ledger, audit, all("audit")),
  ];
  const erasures = [
    ...all("erase").flatMap(({ agent, until }) => [
      ledger.delete(approvals).where(and(eq(approvals.agent, agent), lte(approvals.created_at, until))),

      ledger
        .update(ledgerRuns)
        .set(BLANK_RUN)
        .where(and(eq(ledgerRuns.agent, agent), lte(ledgerRuns.created_at, until))),
    ]),
    ...all("eraseRuns").flatMap(({ ids }) => [
      ledger.delete(approvals).where(isAmong(approvals.run_id, ids)),

      ledger.update(ledgerRuns).set(BLANK_RUN).where(isAmong(ledgerRuns.id, ids)),
    ]),
  ];
  const queries = [...writes, ...erasures.map((query) => query.toSQL()), ...more];
  try {
    const statements = queries.map(({ sql, params }) => ledger.$client.prepare(sql).bind(...params));
    if (statements.length > 0) await ledger.$client.batch(statements);
  } catch (error) {
    throw isBadRow(error) ? new HoldfastError("invalid_request", error.message) : error;
  }
}

/** Release 0.1.0 could erase a deleted run's row before the run's end had arrived, and no later revision replaces it. */
export const cancelErasedRuns = (ledger: Pick<Ledger, "update">) =>
  ledger
    .update(ledgerRuns)
    .set({ status: "cancelled", ended_at: ledgerRuns.created_at })
    .where(IS_ERASED_UNFINISHED)
    .run();

/** The rows go as one JSON parameter, since D1 binds at most 100 values to a statement. */
export function upsert(ledger: Ledger, table: LedgerTable, rows: object[], revised?: string[]): Query[] {
  if (rows.length === 0) return [];
  const json = JSON.stringify(rows, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value));
  return [{ sql: statementFor(ledger, table, revised), params: [json] }];
}

/** An existing row is kept, unless the new one has a higher revision. */
function statementFor(ledger: Ledger, table: LedgerTable, only?: string[]): string {
  const names = Object.keys(getTableColumns(table));
  const values = sql.raw(names.map((name) => `value ->> '${name}'`).join(", "));
  const insert = ledger.insert(table).select(sql`select ${values} from json_each(?) where true`);
  if (!("revision" in table)) return insert.onConflictDoNothing().toSQL().sql;
  const revised = only ?? names;
  const set = Object.fromEntries(revised.map((name) => [name, sql`excluded.${sql.identifier(name)}`]));
  const setWhere = sql`excluded.revision > ${table.revision}`;
  return insert.onConflictDoUpdate({ target: table.id, set, setWhere }).toSQL().sql;
}

function isBadRow(error: unknown): error is Error {
  return error instanceof Error && /SQLITE_(CONSTRAINT|TOOBIG|MISMATCH)/.test(error.message);
}
