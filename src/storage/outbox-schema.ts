import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** It is nearly always close to empty, so it has no index to write. */
export const outbox = sqliteTable("outbox", {
  id: integer().primaryKey(),
  destination: text().notNull(),
  message: text().notNull(),
  /** Why the receiver refused the row for good. A parked row is kept and not sent. */
  parked: text(),
});
