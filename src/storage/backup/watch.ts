import type { Cell } from "../../contract/backup.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { randomId } from "../ids.ts";
import type { ObjectTable } from "./object-tables.ts";
import { quoteName } from "./tables.ts";

// An object goes on working while it is read. Triggers note which rows change meanwhile, and the last pages send those
// again, so the copy is the object as it was at one instant: that of the last page.

/** The triggers of a backup that was given up stop recording this long after its last page. */
const LEASE_S = 600;

export interface Change {
  seq: number;
  table: string;
  key: Cell[];
}

/** Gives the watch's id. It ends any other. */
export function startWatch(sql: SqlStorage, tables: ObjectTable[]): string {
  const id = randomId();
  endWatch(sql);
  sql.exec("create table _backup_watch (id text, until integer)");
  sql.exec("create table _backup_changes (seq integer primary key, name text, key text)");
  sql.exec(`insert into _backup_watch values (?, unixepoch() + ${LEASE_S})`, id);
  for (const { name, key } of tables.filter(({ virtual }) => !virtual)) {
    const entry = (row: string) =>
      `('${name.replaceAll("'", "''")}', json_array(${key.map((column) => `${row}.${quoteName(column)}`).join(", ")}))`;
    for (const [event, rows] of Object.entries({ insert: ["new"], update: ["old", "new"], delete: ["old"] })) {
      sql.exec(`create trigger ${quoteName(`_backup_${event}_${name}`)} after ${event} on ${quoteName(name)}
        when (select until from _backup_watch) > unixepoch()
        begin insert into _backup_changes (name, key) values ${rows.map(entry).join(", ")}; end`);
    }
  }
  return id;
}

export function renewWatch(sql: SqlStorage, id: string): void {
  const isThere = sql.exec("select 1 from sqlite_master where name = '_backup_watch'").toArray().length > 0;
  const renew = `update _backup_watch set until = unixepoch() + ${LEASE_S} where id = ? and until > unixepoch() returning id`;
  if (!isThere || sql.exec(renew, id).toArray().length === 0) throw watchLost();
}

export const watchLost = () =>
  new HoldfastError(
    "conflict",
    "Since the page before, this store has been migrated, read by another backup or left for ten minutes. Read it again from its first page.",
  );

export function changesAfter(sql: SqlStorage, seq: number, limit: number): Change[] {
  const later = "select seq, name, key from _backup_changes where seq > ? order by seq limit ?";
  return sql
    .exec<{ seq: number; name: string; key: string }>(later, seq, limit)
    .toArray()
    .map(({ seq, name, key }) => ({ seq, table: name, key: JSON.parse(key) }));
}

export function endWatch(sql: SqlStorage): void {
  const own = "select type, name from sqlite_master where name glob '_backup_*' order by type desc";
  for (const { type, name } of sql.exec<{ type: string; name: string }>(own).toArray())
    sql.exec(`drop ${type} ${quoteName(name)}`);
}
