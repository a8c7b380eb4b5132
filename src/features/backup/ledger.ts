import { eq, getTableColumns, getTableName, inArray, sql } from "drizzle-orm";
import type { BackupPage, TablePart } from "../../contract/backup.ts";
import {
  approvals,
  CANCELLED_BY_RESTORE,
  LEDGER_FORMAT,
  type Ledger,
  ledgerRuns,
  type Platform,
  secrets,
  tokens,
} from "../../core/index.ts";
import { PageBudget, type PageContents, TablePosition } from "../../storage/backup/page.ts";
import {
  asInvalidPage,
  insertRows,
  type Statement,
  selectRows,
  selectSizes,
  type Table,
  tableFor,
} from "../../storage/backup/tables.ts";
import { readCursor, toCursor } from "../../storage/paging.ts";

// The ledger's rows are independent, so they need no consistent snapshot. Its tables come from the schema, since the
// database may also hold those of a Worker that embeds Holdfast.

const tablesOfLedger = ({ ledgerTables }: Platform): Table[] =>
  ledgerTables.map((table) => ({
    name: getTableName(table),
    columns: Object.values(getTableColumns(table)).map(({ name }) => name),
    key: ["rowid"],
  }));

const prepare = (database: D1Database, { text, values }: Statement) => database.prepare(text).bind(...values);

export async function readLedger(platform: Platform, cursor: string | undefined): Promise<PageContents> {
  const database = platform.ledger.$client;
  const start = readCursor(cursor, TablePosition) ?? { table: 0 };
  const read = (statement: Statement) => prepare(database, statement).raw<(string | number | null)[]>();
  const room = new PageBudget();
  const tables: TablePart[] = [];
  const page = { format: LEDGER_FORMAT, tables };

  for (const [position, table] of tablesOfLedger(platform).entries().drop(start.table)) {
    const after = position === start.table ? start.after : undefined;
    const count = room.take((await read(selectSizes(table, after, room.rows))).map(([size]) => Number(size)));
    if (count === 0) continue;
    const rows = await read(selectRows(table, after, count));
    tables.push({ name: table.name, columns: table.columns, rows: rows.map((row) => row.slice(1)) });
    if (room.isFull)
      return { ...page, next_cursor: toCursor({ table: position, after: rows.at(-1)?.slice(0, 1) ?? after }) };
  }
  return { ...page, next_cursor: null };
}

export async function writeLedger(platform: Platform, page: BackupPage): Promise<void> {
  const database = platform.ledger.$client;
  const tables = tablesOfLedger(platform);
  const statements = page.tables.flatMap((part) => {
    const { name } = tableFor(part, tables);
    if (name === getTableName(tokens)) return insertRows(asSuspended(part), "ignore");
    // A secret that was stored here first may be the only copy that this deployment's key can decrypt.
    return insertRows(part, name === getTableName(secrets) ? "ignore" : "replace");
  });
  if (statements.length === 0) return;
  await database.batch(statements.map((statement) => prepare(database, statement))).catch((error: unknown) => {
    throw asInvalidPage("ledger", error);
  });
}

/** A backup cannot know which of its tokens were revoked after it was made, so none works until an admin activates it. */
function asSuspended(part: TablePart): TablePart {
  const { name } = tokens.suspended;
  const isKept = (_: unknown, position: number) => part.columns[position] !== name;
  return {
    ...part,
    columns: [...part.columns.filter(isKept), name],
    rows: part.rows.map((row) => [...row.filter(isKept), 1]),
  };
}

/** The ledger was copied after the agents, so it may list work that they lack. Their own rows override these. */
export async function cancelUnfinishedWork(ledger: Ledger, now: number): Promise<void> {
  await ledger.batch([
    ledger
      .update(ledgerRuns)
      .set({ status: "cancelled", error: CANCELLED_BY_RESTORE, ended_at: now, revision: -1 })
      .where(inArray(ledgerRuns.status, ["queued", "running", "waiting"])),
    ledger
      .update(approvals)
      .set({ status: "void", approval: sql`json_set(${approvals.approval}, '$.status', 'void')`, revision: -1 })
      .where(eq(approvals.status, "pending")),
  ]);
}
