import * as z from "zod";
import { CommitReply, CommitRequest } from "./agents.ts";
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
    .describe("What files held earlier, for an agent that this upload makes"),
});

const Tokens = z.int().min(0).max(1e12).default(0);

export const ImportedRun = z.strictObject({
  key: z.string().min(1).max(500).describe("Its id where it ran. A key that the agent already has is passed over"),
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
  cost_usd: z.number().min(0).max(LIMITS.capUsd).default(0).describe("Of its own calls"),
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
  "GET /v1/agents/{agent}/export": {
    summary: "Download the folder as a zip, with the runs under log/",
    scopes: ["read"],
    produces: ["application/zip"],
  },
  "POST /v1/agents/{agent}/uploads": {
    summary: "Begin a commit that is too large for one request",
    scopes: ["write"],
    reply: Upload,
    statuses: [201],
  },
  "POST /v1/agents/{agent}/uploads/{id}/files": {
    summary: "Add files and deletions to an upload; a path that it has is replaced",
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
    summary: "Land an upload as one commit, making the agent if need be",
    scopes: ["write"],
    body: CommitRequest.omit({ files: true }),
    reply: CommitReply,
    statuses: [201, 200],
  },
  "DELETE /v1/agents/{agent}/uploads/{id}": { summary: "Give up an upload", scopes: ["write"], reply: Deleted },
  "POST /v1/agents/{agent}/imported-runs": {
    summary: "Add runs that happened elsewhere to the ledger; they count against no cap",
    scopes: ["admin"],
    body: z.strictObject({ runs: z.array(ImportedRun).max(LIMITS.importedRuns) }),
    maxBodyBytes: LIMITS.runBodyBytes,
    reply: z.object({ added: z.int(), known: z.int() }),
  },
} as const satisfies Endpoints;
