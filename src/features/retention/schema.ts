import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** When the last run that had each stored prompt block or tool list ended. It is filled only while requests are pruned. */
export const textUses = sqliteTable("text_uses", { id: text().primaryKey(), at: integer().notNull() }, (table) => [
  index("text_uses_by_time").on(table.at),
]);
