import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ChangeStatus, ProposalStatus } from "../../../contract/proposals.ts";

/** A file as it was at some moment. Null stands for no file. */
export interface Snapshot {
  versionId: string;
  sha256: string;
}

/** An index before the proposal first changed it, and its hash afterwards; null if others have written in between. */
export interface IndexTrail {
  before: Snapshot | null;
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
  indexes: text({ mode: "json" }).$type<Record<string, IndexTrail>>().notNull(),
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
    base: text({ mode: "json" }).$type<Snapshot>(),
    /** Of the proposed text; null for a deletion. */
    sha256: text(),
    size: integer().notNull(),
    /** The version that holds the text once it has been applied. The text here then goes, so a redaction leaves no copy. */
    versionId: text("version_id"),
    text: text(),
  },
  (table) => [primaryKey({ columns: [table.proposal, table.path] })],
);

export type ProposalRow = typeof proposals.$inferSelect;
export type ProposedFileRow = typeof proposedFiles.$inferSelect;
export type Change = typeof proposedChanges.$inferSelect & { files: ProposedFileRow[] };
