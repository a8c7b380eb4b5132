import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { openDatabase } from "../../src/storage/database.ts";

/** A Durable Object's migrated database, in memory: as much of `ctx.storage` as Drizzle uses, over node:sqlite. */
export function objectDatabase(object) {
  const sqlite = new DatabaseSync(":memory:");
  for (const file of globSync(join(import.meta.dirname, "../../migrations", object, "*.sql")).sort()) {
    sqlite.exec(readFileSync(file, "utf8"));
  }

  function exec(query, ...values) {
    const rows = sqlite.prepare(query, { returnArrays: true }).all(...values);
    return { raw: () => ({ toArray: () => rows }) };
  }

  function transactionSync(work) {
    sqlite.exec("savepoint work");
    try {
      return work();
    } catch (error) {
      sqlite.exec("rollback to work");
      throw error;
    } finally {
      sqlite.exec("release work");
    }
  }
  return openDatabase({ sql: { exec }, transactionSync });
}
