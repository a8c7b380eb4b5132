import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery, pageOf, Time } from "./fields.ts";
import { MIB } from "./limits.ts";

export const BACKUP_LIMITS = {
  /** The size of a page's rows, unless a single row is larger. */
  pageBytes: 2 * MIB,
  pageRows: 1000,
  /** A full page and the largest row, even if JSON escapes every character of them. */
  pageBodyBytes: 28 * MIB,
  /** The size of a page's R2 data. Larger objects are split across pages. */
  blobBytes: 4 * MIB,
  pageBlobs: 200,
} as const;

const BackupId = z.string().regex(/^[0-9a-f]{24}$/, "a backup's id is 24 hexadecimal digits");

const StoreName = z
  .string()
  .regex(
    /^(fleet|notifier|runners|ledger|blobs|(agent|team|runner)\/[\w.-]{1,128})$/,
    "not a store; GET /v1/backup/stores lists them",
  );

export const BackupManifest = z
  .object({
    id: BackupId,
    created_at: Time,
    release: z.string().max(100).describe("The version of Holdfast that made it"),
    formats: z.record(z.string(), z.int().min(0)).describe("The format version of each kind of store in that release"),
  })
  .meta({ id: "BackupManifest" });
export type BackupManifest = z.infer<typeof BackupManifest>;

const Cell = z.union([z.string(), z.number(), z.null(), z.strictObject({ base64: z.string() })]);
export type Cell = z.infer<typeof Cell>;

const Rows = z.array(z.array(Cell)).max(BACKUP_LIMITS.pageRows);

const TablePart = z.strictObject({
  name: z.string(),
  columns: z.array(z.string()).min(1),
  rows: Rows,
  removed: Rows.optional().describe("The keys of rows that were deleted while the store was read"),
});
export type TablePart = z.infer<typeof TablePart>;

const BlobPiece = z.strictObject({
  key: z.string().min(1).max(1024),
  size: z.int().min(0),
  offset: z.int().min(0),
  base64: z.string(),
});
export type BlobPiece = z.infer<typeof BlobPiece>;

export const BackupPage = z
  .strictObject({
    store: StoreName,
    format: z.int().min(0),
    first: z.boolean(),
    next_cursor: z.string().nullable(),
    tables: z.array(TablePart).max(BACKUP_LIMITS.pageRows).default([]),
    entries: z.array(z.tuple([z.string(), z.string()])).default([]),
    blobs: z.array(BlobPiece).max(BACKUP_LIMITS.pageBlobs).default([]),
  })
  .describe("Treat as opaque: the tables, entries and blobs are internal and change between formats")
  .meta({ id: "BackupPage" });
export type BackupPage = z.infer<typeof BackupPage>;

export const RestoreReport = z
  .object({
    done: z.boolean().describe("If false, send the request again"),
    cancelled_runs: z.int().describe("Runs that had not ended, or that became due after the backup"),
    dropped_messages: z.int().describe("Alerts, answers and channel messages that had not been delivered"),
    charged_usd: z.number().describe("The amount charged for holds that were open"),
    paused: z.boolean(),
    suspended_tokens: z.int().describe("Restored tokens, which do not work until an admin activates them"),
    unreadable_secrets: z.array(z.string()).describe("Stored under a key that this deployment does not have"),
  })
  .meta({ id: "RestoreReport" });
export type RestoreReport = z.infer<typeof RestoreReport>;

export const backupEndpoints = {
  "POST /v1/backup": { summary: "Start a backup", scopes: ["admin"], reply: BackupManifest },
  "GET /v1/backup/stores": {
    summary: "List the stores, in the order in which to copy them",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(z.object({ name: z.string() })),
  },
  "GET /v1/backup/pages": {
    summary: "Read a page of one store",
    scopes: ["admin"],
    query: z.strictObject({ store: StoreName, cursor: z.string().max(4000).optional() }),
    reply: BackupPage,
  },
  "POST /v1/restore": {
    summary: "Start or restart restoring a backup into an empty deployment",
    scopes: ["admin"],
    body: BackupManifest,
    reply: z.object({ id: z.string() }),
  },
  "POST /v1/restore/{id}/pages": {
    summary: "Restore a page of a backup. Send each store's pages in order; repeating a page is safe",
    scopes: ["admin"],
    body: BackupPage,
    maxBodyBytes: BACKUP_LIMITS.pageBodyBytes,
    reply: z.object({ written: z.literal(true) }),
  },
  "POST /v1/restore/{id}/finish": {
    summary: "Finish a restore, a batch of stores per request",
    scopes: ["admin"],
    reply: RestoreReport,
  },
} as const satisfies Endpoints;
