import * as z from "zod";
import { DoctorReport } from "./doctor.ts";
import type { Endpoints } from "./endpoint.ts";
import { Dollars, ErrorObject, ModelName, OutputTokens, SessionName } from "./fields.ts";
import { LIMITS, MIB } from "./limits.ts";
import { AnyQuery, openAiEndpoints } from "./openai.ts";
import { Input } from "./runs.ts";

/** Of the AI SDK's many kinds of part, only these fields are read. */
const UiPart = z.object({
  type: z.string(),
  text: z.string().optional(),
  url: z.string().optional().describe("For a file part: a data: URL"),
  state: z.string().optional(),
  approval: z
    .object({ id: z.string().max(200), approved: z.boolean().optional(), reason: z.string().optional() })
    .optional(),
});
export type UiPart = z.infer<typeof UiPart>;

const ChatRequest = z.object({
  id: SessionName.describe("The chat's id, which names the session"),
  messages: z
    .array(
      z.object({
        id: z.string().max(200).optional(),
        role: z.enum(["system", "user", "assistant"]),
        parts: z.array(UiPart),
      }),
    )
    .min(1)
    .max(LIMITS.chatMessages)
    .describe("Only the last message is read, because the session already has the others"),
  trigger: z.string().optional().describe("`regenerate-message` answers the last message again"),
  messageId: z.string().nullish().describe("The last message's id, if it has been edited"),
});

export const VaultCall = z.strictObject({
  work_item: Input,
  model_override: ModelName.nullish(),
  max_tokens: OutputTokens.nullish(),
  temperature: z.number().min(0).max(1).nullish(),
});

const VaultReply = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("ok"),
    run_id: z.string(),
    output: z.string(),
    model: z.string(),
    cost_usd: Dollars,
    input_tokens: z.int(),
    output_tokens: z.int(),
  }),
  z.object({ status: z.literal("deduped"), run_id: z.string(), replayed_run_id: z.string(), result_ref: z.string() }),
]);

const Health = z.object({
  status: z.enum(["ok", "degraded"]),
  failing: z.array(z.string()).describe("The failing doctor checks, plus `paused` if the agent is paused"),
});

const JsonRpcError = z
  .object({ jsonrpc: z.literal("2.0"), error: z.object({ code: z.int(), message: z.string() }) })
  .describe("A JSON-RPC error");

export const protocolEndpoints = {
  ...openAiEndpoints,
  "POST /mcp": {
    summary: "Serve MCP over Streamable HTTP, with one tool for each agent",
    scopes: ["run"],
    query: AnyQuery,
    body: z.unknown().describe("A JSON-RPC message"),
    rawBody: true,
    maxBodyBytes: LIMITS.runBodyBytes,
    statuses: [200, 202],
    otherReplies: { 400: JsonRpcError, 404: JsonRpcError, 415: JsonRpcError },
    produces: ["application/json", "text/event-stream"],
  },
  "POST /v1/agents/{agent}/chat": {
    summary: "Chat in a session through the AI SDK's UI message stream. Deciding an approval also needs `approve`",
    scopes: ["run"],
    body: ChatRequest,
    maxBodyBytes: LIMITS.attachingBodyBytes,
    produces: ["text/event-stream"],
  },
  "GET /v1/agents/{agent}/chat/{session}/stream": {
    summary: "Replay and follow a session's unfinished run as a UI message stream; 204 if it has none",
    scopes: ["read", "run"],
    statuses: [200, 204],
    produces: ["text/event-stream"],
  },
  "GET /agents": {
    summary: "List agents' names, as in the vault format",
    scopes: ["read", "run"],
    reply: z.object({ agents: z.array(z.string()) }),
  },
  "POST /agents/{agent}/call": {
    summary: "Run an agent, with the vault format's fields and status codes. Takes an Idempotency-Key",
    scopes: ["run"],
    body: VaultCall,
    // The format refuses a body with 422, and a name with 400.
    rawBody: true,
    maxBodyBytes: MIB,
    reply: VaultReply,
  },
  "GET /agents/{agent}/healthz": {
    summary: "Check an agent's health: 200 `ok`, or 503 `degraded`",
    scopes: ["read", "run"],
    reply: Health,
    otherReplies: { 503: z.union([Health, z.object({ error: ErrorObject })]).describe("Degraded, or an error") },
  },
  "GET /agents/{agent}/doctor": {
    summary: "Check that an agent is ready to run, at the vault format's path",
    scopes: ["read"],
    reply: DoctorReport,
  },
} as const satisfies Endpoints;
