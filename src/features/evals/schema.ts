import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { EvalSummary } from "../../contract/evals.ts";

/** The totals of each eval that has ended. Its cases' results are steps of its run. */
export const evals = sqliteTable("evals", {
  seq: integer().primaryKey(),
  summary: text({ mode: "json" }).$type<EvalSummary>().notNull(),
});
