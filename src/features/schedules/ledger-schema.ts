import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Schedule, ScheduleHealth } from "../../contract/schedules.ts";

export const ledgerSchedules = sqliteTable(
  "schedules",
  {
    id: text().primaryKey(),
    revision: integer().notNull(),
    agent: text().notNull(),
    name: text().notNull(),
    health: text().$type<ScheduleHealth>().notNull(),
    next_at: integer(),
    /** Null once it has been removed. */
    schedule: text({ mode: "json" }).$type<Schedule>(),
  },
  (table) => [index("schedules_by_name").on(table.agent, table.name)],
);

declare module "../../core/index.ts" {
  interface LedgerEntry {
    schedule?: typeof ledgerSchedules.$inferSelect;
  }
}
