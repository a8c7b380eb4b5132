import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { Deleted, PageQuery, Paused, pageOf, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const Risk = z.enum(["read_only", "reversible_write", "external_side_effect", "high_risk"]);
export type Risk = z.infer<typeof Risk>;

export const Diagnostic = z
  .object({ severity: z.enum(["error", "warning"]), path: z.string(), line: z.int().optional(), message: z.string() })
  .meta({ id: "Diagnostic" });
export type Diagnostic = z.infer<typeof Diagnostic>;

export const CommitSource = z.enum(["edit", "push", "import"]);
export type CommitSource = z.infer<typeof CommitSource>;

export const CommitRequest = z.strictObject({
  files: z
    .record(z.string(), z.union([z.string(), z.strictObject({ base64: z.base64() }), z.null()]))
    .describe("For each path: its text, its bytes, or null to delete it"),
  base_commit: z.string().max(100).optional(),
  message: z.string().max(2000).optional(),
  source: CommitSource.optional().describe("A later push may replace or delete `push` files. Default: edit"),
  dry_run: z.boolean().optional(),
});
export type CommitRequest = z.infer<typeof CommitRequest>;

export const CommitReply = z
  .object({
    id: z.string().nullable().describe("Null for a dry run"),
    changed: z.array(z.string()).describe("The paths whose content changed"),
    diagnostics: z.array(Diagnostic),
  })
  .meta({ id: "Commit" });
export type CommitReply = z.infer<typeof CommitReply>;

export const AgentSummary = z
  .object({ name: z.string(), description: z.string(), model: z.string(), paused: z.boolean() })
  .meta({ id: "AgentSummary" });
export type AgentSummary = z.infer<typeof AgentSummary>;

export const AgentDetail = AgentSummary.extend({
  head: z.string().describe("The latest commit"),
  permission_mode: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), risk: Risk })),
  delegates: z.array(z.string()),
  diagnostics: z.array(Diagnostic),
}).meta({ id: "Agent" });
export type AgentDetail = z.infer<typeof AgentDetail>;

export const FileEntry = z
  .object({ path: z.string(), version_id: z.string(), size: z.int(), sha256: z.string() })
  .meta({ id: "File" });
export type FileEntry = z.infer<typeof FileEntry>;

export const Version = z
  .object({
    id: z.string(),
    path: z.string(),
    commit_id: z.string(),
    message: z.string(),
    author: z.string(),
    run_id: z.string().nullable(),
    size: z.int(),
    deleted: z.boolean(),
    redacted: z.boolean(),
    created_at: Time,
  })
  .meta({ id: "Version" });
export type Version = z.infer<typeof Version>;

const Path = z.string().max(LIMITS.pathBytes);

export const agentEndpoints = {
  "GET /v1/agents": {
    summary: "List agents, by name",
    scopes: ["read", "run"],
    query: PageQuery,
    reply: pageOf(AgentSummary),
  },
  "GET /v1/agents/{agent}": { summary: "Read an agent", scopes: ["read"], reply: AgentDetail },
  "DELETE /v1/agents/{agent}": {
    summary: "Cancel an agent's runs and erase its content; cost records are kept",
    scopes: ["admin"],
    reply: Deleted,
  },
  "POST /v1/agents/{agent}/pause": {
    summary: "Pause an agent: nothing starts, nothing queued is lost",
    scopes: ["write"],
    reply: Paused,
  },
  "POST /v1/agents/{agent}/resume": { summary: "Resume an agent", scopes: ["write"], reply: Paused },
  "POST /v1/agents/{agent}/commits": {
    summary: "Write and delete files atomically, creating the agent if needed",
    scopes: ["write"],
    body: CommitRequest,
    maxBodyBytes: LIMITS.commitBodyBytes,
    reply: CommitReply,
    statuses: [201, 200],
  },
  "GET /v1/agents/{agent}/files": {
    summary: "List files, by path",
    scopes: ["read", "write"],
    query: PageQuery.extend({ prefix: Path.default("") }),
    reply: pageOf(FileEntry),
  },
  "GET /v1/agents/{agent}/files/{path}": {
    summary: "Read a file's bytes, as they were written",
    scopes: ["read"],
    query: z.strictObject({ version: z.string().max(100).optional() }),
    produces: ["application/octet-stream"],
  },
  "GET /v1/agents/{agent}/versions": {
    summary: "List versions of one file, or of all files",
    scopes: ["read", "write"],
    query: PageQuery.extend({ path: Path.optional() }),
    reply: pageOf(Version),
  },
  "POST /v1/agents/{agent}/versions/{id}/restore": {
    summary: "Commit an earlier version again",
    scopes: ["write"],
    reply: CommitReply,
    statuses: [201],
  },
} as const satisfies Endpoints;
