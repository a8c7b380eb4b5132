import * as z from "zod";
import type { BackupPage, TablePart } from "../../contract/backup.ts";
import { formatOf } from "../format.ts";
import { readCursor, toCursor } from "../paging.ts";
import { execute, isBookkeeping, type ObjectTable, tablesOf } from "./object-tables.ts";
import { PageBudget, type PageContents, TablePosition } from "./page.ts";
import { selectRow, selectRows, selectSizes } from "./tables.ts";
import { changesAfter, endWatch, renewWatch, startWatch, watchLost } from "./watch.ts";

/** A virtual table takes no triggers. Its rows change with those of the same rowid in the table that it `follows`. */
export interface VirtualTable {
  name: string;
  create: string;
  follows: string;
}

const Position = z.union([
  z.object({ format: z.int(), watch: z.string(), place: TablePosition, change: z.int() }),
  z.object({ format: z.int(), entry: z.string() }),
]);

/** A page of an object: its tables, then the rows that have changed meanwhile, then its key-value entries. */
export function readObject(
  { sql, kv }: DurableObjectStorage,
  virtuals: VirtualTable[],
  cursor: string | undefined,
): PageContents {
  const format = formatOf(sql);
  const from = readCursor(cursor, Position);
  if (from && from.format !== format) throw watchLost();
  if (from && "entry" in from) return readEntries(kv, format, from.entry);
  if (from) renewWatch(sql, from.watch);

  const page: Page = { sql, all: tablesOf(sql), budget: new PageBudget(), tables: [] };
  const { all, budget, tables } = page;
  const place = readRows(page, from?.place ?? { table: 0 });
  const change = from ? readChanges(page, virtuals, from.change) : 0;
  if (budget.isFull) {
    const watch = from?.watch ?? startWatch(sql, all);
    return { format, tables, next_cursor: toCursor({ format, watch, place, change }) };
  }
  endWatch(sql);
  return { ...readEntries(kv, format), tables };
}

interface Page {
  sql: SqlStorage;
  all: ObjectTable[];
  budget: PageBudget;
  tables: TablePart[];
}

function readRows({ sql, all, budget, tables }: Page, start: TablePosition): TablePosition {
  for (const [position, table] of all.entries().drop(start.table)) {
    const { name, columns, key } = table;
    const after = position === start.table ? start.after : undefined;
    const count = budget.take(execute(sql, selectSizes(table, after, budget.rows)).map(([size]) => Number(size)));
    const found = execute(sql, selectRows(table, after, count));
    if (count > 0) tables.push({ name, columns, rows: found.map((row) => row.slice(key.length)) });
    if (budget.isFull) return { table: position, after: found.at(-1)?.slice(0, key.length) };
  }
  return { table: all.length };
}

/** Gives the last change that was sent. Unless the page is full, that is the last there is. */
function readChanges({ sql, all, budget, tables }: Page, virtuals: VirtualTable[], after: number): number {
  let last = after;
  for (const { seq, table: changed, key } of changesAfter(sql, after, budget.rows)) {
    if (budget.isFull) break;
    const names = [changed, ...virtuals.filter(({ follows }) => follows === changed).map(({ name }) => name)];
    const parts = all
      .filter(({ name }) => names.includes(name))
      .map((table): TablePart => {
        const { name, columns } = table;
        const rows = execute(sql, selectRow(table, key));
        return { name, columns, rows, removed: rows.length === 0 ? [key] : undefined };
      });
    // Each part counts as a row, since a restore takes no page with more parts than that.
    if (!budget.takeAll(parts.length, JSON.stringify(parts).length)) break;
    tables.push(...parts);
    last = seq;
  }
  return last;
}

function readEntries(kv: SyncKvStorage, format: number, startAfter?: string): PageContents {
  const budget = new PageBudget();
  const entries: BackupPage["entries"] = [];
  for (const [key, value] of kv.list({ startAfter })) {
    if (isBookkeeping(key)) continue;
    const json = JSON.stringify(value);
    entries.push([key, json]);
    budget.take([json.length]);
    if (budget.isFull) return { format, entries, next_cursor: toCursor({ format, entry: key }) };
  }
  return { format, entries, next_cursor: null };
}
