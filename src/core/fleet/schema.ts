import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Caps } from "../budget/holds.ts";

/** The registry. Each row is a copy of what its agent last reported; a deleted agent's stays, for its accounts. */
export const agents = sqliteTable("agents", {
  name: text().primaryKey(),
  revision: integer().notNull(),
  description: text().notNull(),
  keywords: text({ mode: "json" }).$type<string[]>().notNull(),
  model: text().notNull(),
  paused: integer({ mode: "boolean" }).notNull(),
  deleted: integer({ mode: "boolean" }).notNull(),
  caps: text({ mode: "json" }).$type<Caps>().notNull(),
});
