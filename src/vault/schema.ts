import { blob, index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { NoteType } from "../spec/note.ts";

export const commits = sqliteTable("commits", {
  seq: integer().primaryKey(),
  id: text().notNull().unique(),
  author: text().notNull(),
  message: text().notNull(),
  runId: text("run_id"),
  createdAt: integer("created_at").notNull(),
});

/** A version's bytes are in R2, under its id. A deletion is a version without any. */
export const versions = sqliteTable(
  "versions",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    commitSeq: integer("commit_seq").notNull(),
    path: text().notNull(),
    size: integer().notNull(),
    deleted: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [index("versions_by_path").on(table.path, table.seq)],
);

/** The head of each file. */
export const files = sqliteTable(
  "files",
  {
    path: text().primaryKey(),
    versionId: text("version_id").notNull(),
    size: integer().notNull(),
    sha256: text().notNull(),
    /** Whether the compiler reads it. */
    source: integer({ mode: "boolean" }).notNull(),
    /** A copy of what the spec or the prompt is made from, so that starting a run never waits for R2. */
    excerpt: blob({ mode: "buffer" }),
  },
  (table) => [index("files_by_source").on(table.source)],
);

/** The front matter of each note under memory/. */
export const notes = sqliteTable(
  "notes",
  {
    path: text().primaryKey(),
    name: text().notNull(),
    description: text().notNull(),
    type: text().$type<NoteType>().notNull(),
    lastSeen: text("last_seen").notNull(),
    pinned: integer({ mode: "boolean" }).notNull(),
    /** Neither archived nor superseded. */
    live: integer({ mode: "boolean" }).notNull(),
    /** Among notes seen on one day, the one written last is the most recent. */
    commitSeq: integer("commit_seq").notNull(),
  },
  (table) => [index("notes_by_recency").on(table.live, table.pinned, table.lastSeen, table.commitSeq)],
);
