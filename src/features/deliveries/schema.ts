import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Delivery } from "../../contract/webhooks.ts";

/** A ring buffer, so that a delivery writes one row and deletes none. */
export const deliveries = sqliteTable("deliveries", {
  position: integer("slot").primaryKey(),
  seq: integer().notNull(),
  id: text().notNull(),
  trigger: text().$type<Delivery["trigger"]>().notNull(),
  source: text().notNull(),
  outcome: text().$type<Delivery["outcome"]>().notNull(),
  reason: text(),
  runId: text("run_id"),
  verified: integer({ mode: "boolean" }).notNull(),
  replayOf: text("replay_of"),
  receivedAt: integer("received_at").notNull(),
  /** Identifies a redelivery. Null for a delivery that is not stored for replay. */
  key: text(),
  headers: text({ mode: "json" }).$type<Record<string, string>>().notNull(),
  /** Null while `key` is set means that the body is in R2. */
  body: text(),
});
