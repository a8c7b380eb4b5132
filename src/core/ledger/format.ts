import { is, sql, Table } from "drizzle-orm";
import journal from "../../../migrations/ledger/meta/_journal.json" with { type: "json" };
import * as schema from "./schema.ts";
import type { Ledger } from "./write.ts";

export const LEDGER_FORMAT = journal.entries.length;

export const CORE_LEDGER_TABLES: Table[] = Object.values(schema).flatMap((value) => (is(value, Table) ? [value] : []));

/**
 * The format that D1 has, by wrangler's record of its migrations; this release's own if that record is elsewhere. D1 is
 * migrated before a deploy, so its migrations only add, and a Worker goes on working when it is ahead.
 */
export async function formatOfLedger(ledger: Ledger): Promise<number> {
  const record = await ledger.all(sql`select 1 from sqlite_master where name = 'd1_migrations'`);
  if (record.length === 0) return LEDGER_FORMAT;
  const [applied] = await ledger.all<{ count: number }>(sql`select count(*) as count from d1_migrations`);
  return applied?.count ?? 0;
}
