import { blob, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

export const uploads = sqliteTable("uploads", {
  id: text().primaryKey(),
  files: integer().notNull(),
  bytes: integer().notNull(),
  /** The part of `bytes` that is in `upload_chunks`. */
  readBytes: integer("read_bytes").notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** Versions that are in R2 and belong to no commit yet. */
export const uploadFiles = sqliteTable(
  "upload_files",
  {
    versionId: text("version_id").primaryKey(),
    upload: text().notNull(),
    path: text().notNull(),
    /** The time of a piece of history, or `CURRENT`. */
    at: integer().notNull(),
    size: integer().notNull(),
    readBytes: integer("read_bytes").notNull(),
    /** Null for a deletion. */
    sha256: text(),
  },
  (table) => [uniqueIndex("upload_files_by_path").on(table.upload, table.at, table.path)],
);

/** A copy of each file that a commit has to read, since a transaction cannot wait for R2. */
export const uploadChunks = sqliteTable(
  "upload_chunks",
  {
    versionId: text("version_id").notNull(),
    offset: integer().notNull(),
    bytes: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.versionId, table.offset] })],
);
