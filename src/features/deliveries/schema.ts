import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Delivery } from "../../contract/webhooks.ts";

/** A fixed number of slots, each written over in its turn, so that a delivery is one row written and none deleted. */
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
  /** What tells a redelivery. Null for a delivery that is not kept for replay. */
  key: text(),
  headers: text({ mode: "json" }).$type<Record<string, string>>().notNull(),
  /** Null beside a key means that the body is in R2. */
  body: text(),
});
