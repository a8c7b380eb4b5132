import { is, sql, Table } from "drizzle-orm";
import journal from "../../../migrations/ledger/meta/_journal.json" with { type: "json" };
import * as schema from "./schema.ts";
import type { Ledger } from "./write.ts";

export const LEDGER_FORMAT = journal.entries.length;

export const CORE_LEDGER_TABLES: Table[] = Object.values(schema).flatMap((value) => (is(value, Table) ? [value] : []));

/**
 * D1's format version, from wrangler's migrations table, or this release's own if that table is missing. D1 is migrated
 * before a deploy, so its migrations are additive and an older Worker keeps working.
 */
export async function formatOfLedger(ledger: Ledger): Promise<number> {
  const record = await ledger.all(sql`select 1 from sqlite_master where name = 'd1_migrations'`);
  if (record.length === 0) return LEDGER_FORMAT;
  const [applied] = await ledger.all<{ count: number }>(sql`select count(*) as count from d1_migrations`);
  return applied?.count ?? 0;
}
