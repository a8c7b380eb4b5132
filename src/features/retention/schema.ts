import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** When the last run that used each stored prompt block or tool list ended. Filled only while requests are pruned. */
export const textUses = sqliteTable("text_uses", { id: text().primaryKey(), at: integer().notNull() }, (table) => [
  index("text_uses_by_time").on(table.at),
]);
