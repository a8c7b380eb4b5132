import type { Cell } from "../../contract/backup.ts";
import { type Statement, type Table, toCell } from "./tables.ts";

export interface ObjectTable extends Table {
  virtual: boolean;
}

/** Where FTS5 keeps a virtual table. They are rebuilt as its rows are written. */
const SHADOWS = ["data", "idx", "content", "docsize", "config"];

/** A table or an entry whose name begins with `_` is the platform's, or a backup's own. */
export const isBookkeeping = (name: string): boolean => name.startsWith("_") || name.startsWith("sqlite_");

/** Asks SQLite, so a table that is added later is covered without being named here. */
export function tablesOf(sql: SqlStorage): ObjectTable[] {
  const all = sql
    .exec<{ name: string; sql: string }>("select name, sql from sqlite_master where type = 'table' order by name")
    .toArray()
    .map((table) => ({ ...table, virtual: /^create virtual/i.test(table.sql) }));
  const shadows = all.flatMap(({ name, virtual }) => (virtual ? SHADOWS.map((suffix) => `${name}_${suffix}`) : []));

  return all
    .filter(({ name }) => !isBookkeeping(name) && !shadows.includes(name))
    .map(({ name, sql: definition, virtual }) => {
      const own = sql.exec<{ name: string; pk: number }>("select name, pk from pragma_table_info(?)", name).toArray();
      const columns = own.map((column) => column.name);
      if (!/\bwithout\s+rowid\b/i.test(definition))
        return { name, virtual, key: ["rowid"], columns: ["rowid", ...columns] };
      const key = own.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
      return { name, virtual, key: key.map((column) => column.name), columns };
    });
}

export const execute = (sql: SqlStorage, { text, values }: Statement): Cell[][] =>
  Array.from(sql.exec(text, ...values).raw(), (row) => row.map(toCell));
