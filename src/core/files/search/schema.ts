import { isNotNull } from "drizzle-orm";
import { index, integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { SearchArea } from "../../../contract/memory.ts";

/** Metadata for each row of the full-text table. Drizzle cannot declare that table, so `SearchIndex` creates it. */
export const passages = sqliteTable(
  "passages",
  {
    id: integer().primaryKey(),
    area: text().$type<SearchArea>().notNull(),
    /** A file's path, or a run's id. */
    item: text().notNull(),
    /** Null if every session may find it. */
    owner: text(),
    session: text(),
    source: text(),
    page: integer(),
    time: text(),
    /** Below 1 for archived or superseded notes. */
    weight: real().notNull(),
    at: integer().notNull(),
  },
  (table) => [
    index("passages_by_item").on(table.item),
    index("passages_by_owner").on(table.owner).where(isNotNull(table.owner)),
    index("passages_by_session").on(table.session).where(isNotNull(table.session)),
  ],
);

/** One row: how far the runs have been indexed. */
export const searchProgress = sqliteTable("search_progress", {
  id: integer().primaryKey(),
  /** The last run that was looked at. */
  lastRun: text("last_run").notNull(),
  /** The runs up to `lastRun` that had not ended. */
  unfinished: text({ mode: "json" }).$type<string[]>().notNull(),
});
