import { isNotNull } from "drizzle-orm";
import { blob, index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { CommitSource } from "../../contract/agents.ts";
import type { Confidence, NoteType } from "../../contract/memory.ts";

export const commits = sqliteTable(
  "commits",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    author: text().notNull(),
    message: text().notNull(),
    runId: text("run_id"),
    createdAt: integer("created_at").notNull(),
    /** Null for a commit of 0.1.0 that may or may not have been a push. */
    source: text().$type<CommitSource>(),
  },
  (table) => [index("commits_by_run").on(table.runId).where(isNotNull(table.runId))],
);

/** A version's bytes are in R2, under its id. A deletion is a version without any. */
export const versions = sqliteTable(
  "versions",
  {
    seq: integer().primaryKey(),
    id: text().notNull().unique(),
    commitSeq: integer("commit_seq").notNull(),
    path: text().notNull(),
    size: integer().notNull(),
    /** Null once there are no bytes, since a short secret could be worked out from its hash. */
    sha256: text(),
    deleted: integer({ mode: "boolean" }).notNull(),
    redacted: integer({ mode: "boolean" }).notNull().default(false),
    /** The version was not written by a push, but a pushed folder had the same bytes. */
    confirmed: integer({ mode: "boolean" }).notNull().default(false),
  },
  (table) => [index("versions_by_path").on(table.path, table.seq), index("versions_by_commit").on(table.commitSeq)],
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
    /** Null for a shared note. */
    owner: text(),
    name: text().notNull(),
    description: text().notNull(),
    type: text().$type<NoteType>().notNull(),
    confidence: text().$type<Confidence>().notNull(),
    expiresAt: text("expires_at"),
    supersededBy: text("superseded_by"),
    lastSeen: text("last_seen").notNull(),
    pinned: integer({ mode: "boolean" }).notNull(),
    /** Neither archived nor superseded. */
    live: integer({ mode: "boolean" }).notNull(),
    /** Orders notes that have the same `lastSeen`. */
    commitSeq: integer("commit_seq").notNull(),
    /** The note's line in the index before its name, description or status last changed. Empty if it had none. */
    outdatedEntry: text("outdated_entry"),
  },
  (table) => [
    index("notes_by_recency").on(table.owner, table.live, table.pinned, table.lastSeen, table.commitSeq, table.path),
    index("notes_by_type").on(table.owner, table.live, table.type, table.lastSeen, table.commitSeq, table.path),
    index("notes_by_expiry").on(table.owner, table.expiresAt).where(isNotNull(table.expiresAt)),
    index("notes_outdated").on(table.owner, table.live, table.commitSeq).where(isNotNull(table.outdatedEntry)),
  ],
);
