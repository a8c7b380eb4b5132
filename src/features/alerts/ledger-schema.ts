import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AlertDelivery, AlertType } from "../../contract/alerts.ts";

export const alerts = sqliteTable(
  "alerts",
  {
    id: text().primaryKey(),
    revision: integer().notNull(),
    type: text().$type<AlertType>().notNull(),
    agent: text(),
    run_id: text(),
    message: text().notNull(),
    data: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
    count: integer().notNull(),
    deliveries: text({ mode: "json" }).$type<AlertDelivery[]>().notNull(),
    created_at: integer().notNull(),
    last_at: integer().notNull(),
    // The API sets these, and a new revision does not overwrite them.
    acknowledged_by: text(),
    acknowledged_at: integer(),
    snoozed_until: integer(),
  },
  (table) => [
    index("alerts_by_time").on(table.created_at, table.id),
    index("alerts_by_agent").on(table.agent, table.created_at, table.id),
  ],
);

export type AlertRow = typeof alerts.$inferInsert;
