import type { BackupPage } from "../../contract/backup.ts";
import { MIGRATIONS_TABLE } from "../format.ts";
import { execute, isBookkeeping, tablesOf } from "./object-tables.ts";
import { asInvalidPage, deleteRow, insertRows, quoteName, tableFor } from "./tables.ts";
import { endWatch } from "./watch.ts";

/** Leaves the object as if it had never been used, but for a restore's own entries. */
export function emptyObject(storage: DurableObjectStorage): void {
  const { sql, kv } = storage;
  storage.transactionSync(() => {
    endWatch(sql);
    for (const { name } of tablesOf(sql)) sql.exec(`drop table ${quoteName(name)}`);
    sql.exec(`drop table if exists ${MIGRATIONS_TABLE}`);
    for (const key of Array.from(kv.list(), ([key]) => key)) if (!isBookkeeping(key)) kv.delete(key);
  });
}

/** Whole or not at all. Writing it twice does no harm. */
export function writeObject(storage: DurableObjectStorage, page: BackupPage): void {
  const { sql, kv } = storage;
  const tables = tablesOf(sql);
  const statements = page.tables.flatMap((part) => {
    const table = tableFor(part, tables);
    return [...(part.removed ?? []).map((key) => deleteRow(table, key)), ...insertRows(part, "replace")];
  });
  try {
    storage.transactionSync(() => {
      for (const statement of statements) execute(sql, statement);
      for (const [key, json] of page.entries) if (!isBookkeeping(key)) kv.put(key, JSON.parse(json));
    });
  } catch (error) {
    throw asInvalidPage(page.store, error);
  }
}
