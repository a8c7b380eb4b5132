import { and, eq, getTableColumns, lte, type Query, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { HoldfastError } from "../../contract/errors.ts";
import { isAmong } from "../../storage/database.ts";
import type { LedgerEntry } from "./entries.ts";
import { alerts, approvals, audit, calls, IS_ERASED_UNFINISHED, runs, schedules } from "./schema.ts";

export type Ledger = DrizzleD1Database & { $client: D1Database };

type Written = typeof runs | typeof approvals | typeof schedules | typeof calls | typeof alerts | typeof audit;

const BLANK_RUN = {
  input: "",
  output: null,
  truncated: false,
  error: null,
  session: null,
  revision: Number.MAX_SAFE_INTEGER,
};

const REVISED_IN_AN_ALERT = ["revision", "count", "deliveries", "last_at"];

/** Writes a batch of entries in one transaction. */
export async function writeEntries(ledger: Ledger, entries: LedgerEntry[]): Promise<void> {
  const all = <Key extends keyof LedgerEntry>(key: Key) => entries.flatMap((entry) => entry[key] ?? []);
  const latestRuns = [...new Map(all("run").map((run) => [run.id, run])).values()];

  const writes = [
    ...put(ledger, runs, latestRuns),
    ...put(ledger, approvals, all("approval")),
    ...put(ledger, schedules, all("schedule")),
    ...put(ledger, calls, all("call")),
    ...put(ledger, alerts, all("alert")),
    ...put(ledger, audit, all("audit")),
  ];
  const erasures = [
    ...all("erase").flatMap(({ agent, until }) => [
      ledger.delete(approvals).where(and(eq(approvals.agent, agent), lte(approvals.created_at, until))),
      deleteAlerts(ledger, { agent, until }),
      ledger
        .update(runs)
        .set(BLANK_RUN)
        .where(and(eq(runs.agent, agent), lte(runs.created_at, until))),
    ]),
    ...all("eraseRuns").flatMap(({ ids }) => [
      ledger.delete(approvals).where(isAmong(approvals.run_id, ids)),
      deleteAlerts(ledger, { runs: ids }),
      ledger.update(runs).set(BLANK_RUN).where(isAmong(runs.id, ids)),
    ]),
    ...all("eraseAlerts").map((which) => deleteAlerts(ledger, which)),
  ];
  const queries = [...writes, ...erasures.map((query) => query.toSQL())];
  try {
    const statements = queries.map(({ sql, params }) => ledger.$client.prepare(sql).bind(...params));
    if (statements.length > 0) await ledger.$client.batch(statements);
  } catch (error) {
    throw isBadRow(error) ? new HoldfastError("invalid_request", error.message) : error;
  }
}

/** Release 0.1.0 could erase a deleted run's row before the run's end had arrived, and no later revision replaces it. */
export const cancelErasedRuns = (ledger: Pick<Ledger, "update">) =>
  ledger.update(runs).set({ status: "cancelled", ended_at: runs.created_at }).where(IS_ERASED_UNFINISHED).run();

function deleteAlerts(ledger: Ledger, which: NonNullable<LedgerEntry["eraseAlerts"]>) {
  const matching =
    "runs" in which
      ? isAmong(alerts.run_id, which.runs)
      : and(eq(alerts.agent, which.agent), lte(alerts.created_at, which.until));
  return ledger.delete(alerts).where(matching);
}

/** Building one takes Drizzle longer than D1 takes to run it. */
const statementsByTable = new Map<Written, string>();

/** The rows go as one JSON parameter, since D1 binds at most 100 values to a statement. */
function put(ledger: Ledger, table: Written, rows: object[]): Query[] {
  if (rows.length === 0) return [];
  const statement = statementsByTable.get(table) ?? statementFor(ledger, table);
  statementsByTable.set(table, statement);
  const json = JSON.stringify(rows, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value));
  return [{ sql: statement, params: [json] }];
}

/** A row that is there already stays, unless the new one has a higher revision. */
function statementFor(ledger: Ledger, table: Written): string {
  const names = Object.keys(getTableColumns(table));
  const values = sql.raw(names.map((name) => `value ->> '${name}'`).join(", "));
  const insert = ledger.insert(table).select(sql`select ${values} from json_each(?) where true`);
  if (!("revision" in table)) return insert.onConflictDoNothing().toSQL().sql;
  const revised = table === alerts ? REVISED_IN_AN_ALERT : names;
  const set = Object.fromEntries(revised.map((name) => [name, sql`excluded.${sql.identifier(name)}`]));
  const setWhere = sql`excluded.revision > ${table.revision}`;
  return insert.onConflictDoUpdate({ target: table.id, set, setWhere }).toSQL().sql;
}

function isBadRow(error: unknown): error is Error {
  return error instanceof Error && /SQLITE_(CONSTRAINT|TOOBIG|MISMATCH)/.test(error.message);
}
