import { isNotNull } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AlertDelivery, NewAlert } from "../../contract/alerts.ts";
import type { AnswerDestination, Destination } from "../../contract/destinations.ts";
import type { Message } from "./message.ts";

/** A copy of each agent's `alerts`, so that alerts about an unresponsive agent can still be sent. */
export const subscriptions = sqliteTable("subscriptions", {
  agent: text().primaryKey(),
  destinations: text({ mode: "json" }).$type<Destination[]>().notNull(),
});

/** The ids that have been raised, so that each counts once. */
export const occasions = sqliteTable(
  "occasions",
  { id: text().primaryKey(), agent: text(), at: integer().notNull() },
  (table) => [index("occasions_by_time").on(table.at)],
);

/** An alert and the repeats of its problem. The ledger has a copy, for lists. */
export const incidents = sqliteTable(
  "incidents",
  {
    id: text().primaryKey(),
    revision: integer().notNull(),
    problem: text().notNull(),
    agent: text(),
    first: text({ mode: "json" }).$type<NewAlert>().notNull(),
    latest: text({ mode: "json" }).$type<NewAlert>().notNull(),
    count: integer().notNull(),
    /** How many notifications have been sent for it, and when the last was. */
    notifications: integer("tellings").notNull(),
    notifiedAt: integer("told_at").notNull(),
    /** When to send the repeats that have not been reported yet; null if there are none. */
    notifyAt: integer("tell_at"),
    snoozedUntil: integer("snoozed_until").notNull(),
    /** By the destination's key. */
    deliveries: text({ mode: "json" }).$type<Record<string, AlertDelivery>>().notNull(),
    createdAt: integer("created_at").notNull(),
    lastAt: integer("last_at").notNull(),
  },
  (table) => [
    index("incidents_by_problem").on(table.problem),
    index("incidents_by_time").on(table.lastAt),
    index("incidents_untold").on(table.notifyAt).where(isNotNull(table.notifyAt)),
  ],
);
export type Incident = typeof incidents.$inferSelect;

/** Messages that have not been delivered yet. */
export const deliveries = sqliteTable(
  "deliveries",
  {
    /** The receiver sees it as `webhook-id`. */
    id: text().primaryKey(),
    /** A hash of the destination's URL. */
    lane: text().notNull(),
    agent: text(),
    destination: text({ mode: "json" }).$type<AnswerDestination>().notNull(),
    message: text({ mode: "json" }).$type<Message>().notNull(),
    /** How many parts of a split message have arrived, and how often the next has been tried. */
    partsSent: integer("parts_sent").notNull(),
    attempts: integer().notNull(),
    dueAt: integer("due_at").notNull(),
  },
  (table) => [index("deliveries_by_lane").on(table.lane, table.dueAt)],
);
export type Delivery = typeof deliveries.$inferSelect;
