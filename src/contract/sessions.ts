import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { Deleted, Dollars, ModelName, PageQuery, pageOf, SessionName, Time } from "./fields.ts";
import { CommitName, Run, Usage } from "./runs.ts";

const Mode = z.enum(["safe", "edit", "yolo"]);

export const SessionSettings = z
  .strictObject({
    model: ModelName.optional().describe("The default for the session's runs"),
    permission_mode: Mode.optional().describe("Cannot be more permissive than the agent's"),
    commit: z.string().optional().describe("Runs that specify no commit are pinned to this one"),
  })
  .meta({ id: "SessionSettings" });
export type SessionSettings = z.infer<typeof SessionSettings>;

export const SessionPatch = z.strictObject({
  model: ModelName.nullish(),
  permission_mode: Mode.nullish(),
  commit: CommitName.nullish(),
});
export type SessionPatch = z.infer<typeof SessionPatch>;

export const Session = z
  .object({
    name: z.string(),
    agent: z.string(),
    settings: SessionSettings,
    forked_from: z.string().nullable(),
    run_count: z.int(),
    active_run_id: z.string().nullable().describe("Its oldest run that has not ended"),
    usage: Usage.describe("The usage of its runs' own calls. A fork starts at zero"),
    cost_usd: Dollars.describe("Includes descendant runs and summaries. A fork starts at zero"),
    cost_estimated: z.boolean(),
    created_at: Time,
    updated_at: Time.describe("When it last accepted a run"),
  })
  .meta({ id: "Session" });
export type Session = z.infer<typeof Session>;

export const SessionDetail = Session.extend({
  runs: z.array(Run).describe("Newest first, and complete even after compaction"),
  next_cursor: z.string().nullable(),
}).meta({ id: "SessionDetail" });
export type SessionDetail = z.infer<typeof SessionDetail>;

export const ForkRequest = z.strictObject({
  name: SessionName,
  after_run_id: z.string().max(200).optional().describe("By default, the session's last run that has ended"),
});
export type ForkRequest = z.infer<typeof ForkRequest>;

export const ExportFormat = z.enum(["jsonl", "markdown"]);
export type ExportFormat = z.infer<typeof ExportFormat>;

export const sessionEndpoints = {
  "GET /v1/agents/{agent}/sessions": {
    summary: "List an agent's sessions with their usage and cost, most recently used first",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Session),
  },
  "GET /v1/agents/{agent}/sessions/{session}": {
    summary: "Read a session, with a page of its runs",
    scopes: ["read"],
    query: PageQuery,
    reply: SessionDetail,
  },
  "PATCH /v1/agents/{agent}/sessions/{session}": {
    summary: "Set a session's model or a stricter mode, creating the session if needed; null clears a setting",
    scopes: ["write"],
    body: SessionPatch,
    reply: Session,
  },
  "DELETE /v1/agents/{agent}/sessions/{session}": {
    summary: "Cancel a session's runs and erase its content; cost records are kept",
    scopes: ["write"],
    reply: Deleted,
  },
  "POST /v1/agents/{agent}/sessions/{session}/fork": {
    summary: "Start a new session with this one's settings, and its history up to a run",
    scopes: ["run"],
    body: ForkRequest,
    reply: Session,
    statuses: [201],
  },
  "GET /v1/agents/{agent}/sessions/{session}/export": {
    summary: "Download a session's transcript, oldest first, as JSON Lines or Markdown",
    scopes: ["read"],
    query: z.strictObject({ format: ExportFormat.default("jsonl") }),
    produces: ["application/jsonl", "text/markdown"],
  },
} as const satisfies Endpoints;
