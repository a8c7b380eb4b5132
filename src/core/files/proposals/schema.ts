import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ChangeStatus, ProposalStatus } from "../../../contract/proposals.ts";

/** A version of a file. Null in its place means that the file did not exist. */
export interface FileSnapshot {
  versionId: string;
  sha256: string;
}

/** An index before the proposal first changed it, and its hash afterwards; null if others have written in between. */
export interface IndexHistory {
  before: FileSnapshot | null;
  after: string | null;
}

export const proposals = sqliteTable("proposals", {
  seq: integer().primaryKey(),
  id: text().notNull().unique(),
  kind: text().notNull(),
  title: text().notNull(),
  report: text().notNull(),
  status: text().$type<ProposalStatus>().notNull(),
  author: text().notNull(),
  runId: text("run_id"),
  indexes: text({ mode: "json" }).$type<Record<string, IndexHistory>>().notNull(),
  createdAt: integer("created_at").notNull(),
});

export const proposedChanges = sqliteTable(
  "proposed_changes",
  {
    proposal: text().notNull(),
    number: integer().notNull(),
    summary: text().notNull(),
    sources: text({ mode: "json" }).$type<string[]>().notNull(),
    status: text().$type<ChangeStatus>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.proposal, table.number] })],
);

/** A path belongs to one change of a proposal, so any choice of changes can be applied. */
export const proposedFiles = sqliteTable(
  "proposed_files",
  {
    proposal: text().notNull(),
    path: text().notNull(),
    change: integer().notNull(),
    base: text({ mode: "json" }).$type<FileSnapshot>(),
    /** Of the proposed text; null for a deletion. */
    sha256: text(),
    size: integer().notNull(),
    /** The version that holds the text once it is applied. `text` is then cleared, so a redaction leaves no copy. */
    versionId: text("version_id"),
    text: text(),
  },
  (table) => [primaryKey({ columns: [table.proposal, table.path] })],
);

export type ProposalRow = typeof proposals.$inferSelect;
export type ProposedFileRow = typeof proposedFiles.$inferSelect;
export type Change = typeof proposedChanges.$inferSelect & { files: ProposedFileRow[] };
