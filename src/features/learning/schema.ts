import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** How many runs used each skill. It is updated when a run ends. */
export const skillUses = sqliteTable("skill_uses", {
  name: text().primaryKey(),
  loaded: integer().notNull(),
  triggered: integer().notNull(),
  lastUsedAt: integer("last_used_at").notNull(),
  lastRunId: text("last_run_id").notNull(),
});

/** Which dream or distillation has read which run. */
export const quotedRuns = sqliteTable(
  "quoted_runs",
  { quoted: text().notNull(), reader: text().notNull() },
  (table) => [primaryKey({ columns: [table.quoted, table.reader] })],
);
