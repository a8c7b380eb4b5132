import * as z from "zod";
import { CommitReply, CommitRequest, FileEntry } from "./agents.ts";
import type { Endpoints } from "./endpoint.ts";
import { Deleted, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { FinalStatus } from "./runs.ts";

export const Change = z
  .object({
    path: z.string(),
    version_id: z.string(),
    deleted: z.boolean(),
    size: z.int(),
    sha256: z.string().nullable().describe("Null for a deletion"),
    author: z.string(),
    run_id: z.string().nullable(),
  })
  .meta({ id: "Change" });
export type Change = z.infer<typeof Change>;

export const ChangeList = z.object({
  head: z.string().describe("The latest commit, and the `since` of the next request"),
  items: z.array(Change).describe("The latest version of each path, by path"),
});
export type ChangeList = z.infer<typeof ChangeList>;

export const FolderFile = z.strictObject({ path: z.string(), sha256: z.hash("sha256") });
export type FolderFile = z.infer<typeof FolderFile>;

export const Difference = z
  .object({
    path: z.string(),
    changed_in: z
      .enum(["folder", "agent", "both", "either"])
      .describe("`either`: the folder matches an earlier version, and only pushes have changed the file since"),
    file: FileEntry.omit({ path: true }).nullable().describe("The agent's copy, if it has one"),
    author: z.string().nullable().describe("Who last wrote or deleted the agent's copy"),
    run_id: z.string().nullable(),
    base_version_id: z.string().nullable().describe("With `both`: the version to merge from, if there is one"),
    confirmed: z.boolean().describe("With `both`: a previously pushed folder contained the agent's copy"),
    prunable: z.boolean().describe("True for a configuration file that the folder lacks but may once have contained"),
  })
  .meta({ id: "Difference" });
export type Difference = z.infer<typeof Difference>;

export const Comparison = z.object({
  head: z.string().describe("The latest commit"),
  items: z.array(Difference).describe("By path"),
  unconfirmed: z.array(z.string()).describe("Configuration versions in the folder that no push wrote"),
});
export type Comparison = z.infer<typeof Comparison>;

export const Upload = z
  .object({ id: z.string(), files: z.int(), bytes: z.int(), expires_at: Time })
  .meta({ id: "Upload" });
export type Upload = z.infer<typeof Upload>;

const PastTime = z.iso.datetime({ offset: true });

const UploadPart = z.strictObject({
  files: CommitRequest.shape.files.default({}),
  history: z
    .array(z.strictObject({ path: z.string(), base64: z.base64(), at: PastTime }))
    .max(LIMITS.commitFiles)
    .default([])
    .describe("Earlier contents of files, for an agent that this upload creates"),
});

const Tokens = z.int().min(0).max(1e12).default(0);

export const ImportedRun = z.strictObject({
  key: z.string().min(1).max(500).describe("Its id in the source system. Keys already imported are skipped"),
  parent_key: z.string().min(1).max(500).optional(),
  trigger: z.string().min(1).max(100),
  status: FinalStatus,
  model: z.string().max(200),
  input: z.string().max(2000).default(""),
  output: z.string().max(2000).optional(),
  input_tokens: Tokens,
  cache_read_tokens: Tokens,
  cache_write_tokens: Tokens,
  output_tokens: Tokens,
  cost_usd: z.number().min(0).max(LIMITS.capUsd).default(0).describe("The cost of the run's own calls"),
  cost_estimated: z.boolean().default(false),
  created_at: PastTime,
  duration_ms: z
    .number()
    .min(0)
    .max(LIMITS.runLifetimeS * 1000)
    .default(0),
});
export type ImportedRun = z.infer<typeof ImportedRun>;

export const folderEndpoints = {
  "GET /v1/agents/{agent}/changes": {
    summary: "List what was written or deleted since a commit; without `since`, every file",
    scopes: ["read", "write"],
    query: z.strictObject({ since: z.string().max(100).optional() }),
    reply: ChangeList,
  },
  "POST /v1/agents/{agent}/compare": {
    summary: "List where a folder differs from the agent, and which side has changed each file",
    scopes: ["read", "write"],
    body: z.strictObject({ files: z.array(FolderFile).max(LIMITS.folderFiles) }),
    maxBodyBytes: LIMITS.partBodyBytes,
    reply: Comparison,
  },
  "POST /v1/agents/{agent}/versions/confirm": {
    summary:
      "Record that a pushed folder has these versions of the configuration, so that a later push may replace them",
    scopes: ["write"],
    body: z.strictObject({ ids: z.array(z.string().max(100)).max(LIMITS.uploadFiles) }),
    reply: z.object({ confirmed: z.array(z.string()) }),
  },
  "GET /v1/agents/{agent}/export": {
    summary: "Download the folder as a zip, with the runs under log/",
    scopes: ["read"],
    produces: ["application/zip"],
  },
  "POST /v1/agents/{agent}/uploads": {
    summary: "Start a commit that is too large for one request",
    scopes: ["write"],
    reply: Upload,
    statuses: [201],
  },
  "POST /v1/agents/{agent}/uploads/{id}/files": {
    summary: "Add files and deletions to an upload, replacing paths that it already has",
    scopes: ["write"],
    body: UploadPart,
    maxBodyBytes: LIMITS.partBodyBytes,
    reply: Upload,
  },
  "PUT /v1/agents/{agent}/uploads/{id}/files/{path}": {
    summary: "Add one file to an upload; the body is its bytes",
    scopes: ["write"],
    rawBody: true,
    reply: Upload,
  },
  "POST /v1/agents/{agent}/uploads/{id}/commit": {
    summary: "Apply an upload as one commit, creating the agent if needed",
    scopes: ["write"],
    body: CommitRequest.omit({ files: true }),
    reply: CommitReply,
    statuses: [201, 200],
  },
  "DELETE /v1/agents/{agent}/uploads/{id}": { summary: "Abort an upload", scopes: ["write"], reply: Deleted },
  "POST /v1/agents/{agent}/imported-runs": {
    summary: "Add runs that happened elsewhere to the ledger; they do not count against any cap",
    scopes: ["admin"],
    body: z.strictObject({ runs: z.array(ImportedRun).max(LIMITS.importedRuns) }),
    maxBodyBytes: LIMITS.runBodyBytes,
    reply: z.object({ added: z.int(), known: z.int() }),
  },
} as const satisfies Endpoints;
