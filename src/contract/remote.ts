import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery, pageOf, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";

const Json = z.record(z.string(), z.unknown());

const RemoteMessage = z.discriminatedUnion("role", [
  z.object({
    role: z.literal("user"),
    text: z.string(),
    attachments: z.array(z.object({ media_type: z.string(), base64: z.string() })).optional(),
  }),
  z.object({
    role: z.literal("assistant"),
    text: z.string(),
    tool_calls: z.array(z.object({ id: z.string(), name: z.string(), input: Json })),
  }),
  z.object({ role: z.literal("tool"), tool_call_id: z.string(), text: z.string(), is_error: z.boolean() }),
]);
export type RemoteMessage = z.infer<typeof RemoteMessage>;

export const RemoteRequest = z.object({
  model: z.string().describe("The NAME of remote/NAME"),
  max_output_tokens: z.int(),
  temperature: z.number().optional(),
  output_schema: Json.optional(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), input_schema: Json })),
  system: z.string(),
  messages: z.array(RemoteMessage),
});
export type RemoteRequest = z.infer<typeof RemoteRequest>;

const RemoteCallState = z.object({
  id: z.string(),
  agent: z.string(),
  run_id: z.string(),
  session: z.string().nullable(),
  status: z.enum(["pending", "answered", "void"]).describe("`void`: its run ended before anyone replied"),
  answered_by: z.string().nullable(),
  created_at: Time,
});
export type RemoteCallState = z.infer<typeof RemoteCallState>;

export const RemoteCall = RemoteCallState.extend({ request: RemoteRequest }).meta({ id: "RemoteCall" });
export type RemoteCall = z.infer<typeof RemoteCall>;

export const RemoteReply = z
  .strictObject({
    text: z.string().optional(),
    thinking: z.string().optional(),
    tool_calls: z
      .array(
        z.strictObject({
          name: z.string().regex(/^[\w-]{1,64}$/, "a tool's name is 1 to 64 letters, digits, - and _"),
          input: Json.optional(),
        }),
      )
      .max(100)
      .optional(),
    stop_reason: z.enum(["truncated", "refusal"]).optional().describe("Omit it for a turn that ended normally"),
    usage: z.strictObject({ input_tokens: z.int().min(1), output_tokens: z.int().min(0) }).optional(),
    error: z
      .strictObject({ message: z.string().min(1).max(500), retry: z.boolean().optional() })
      .optional()
      .describe("Fails the call, at no charge, as a provider would"),
  })
  .refine(
    ({ error, ...turn }) =>
      error ? Object.keys(turn).length === 0 : turn.text !== undefined || turn.tool_calls?.length,
    "send `text`, `tool_calls` or both, or else `error` alone",
  );
export type RemoteReply = z.infer<typeof RemoteReply>;

export const RemoteQuery = PageQuery.extend({
  wait_s: z.coerce.number().min(0).max(LIMITS.waitS).default(0).describe("How long to wait if no call is pending"),
});
export type RemoteQuery = z.infer<typeof RemoteQuery>;

export const remoteEndpoints = {
  "GET /v1/agents/{agent}/remote-calls": {
    summary: "List pending calls to remote/NAME models, oldest run first",
    scopes: ["read", "runner"],
    query: RemoteQuery,
    reply: pageOf(RemoteCall),
  },
  "GET /v1/remote-calls/{id}": { summary: "Read a call to remote/NAME", scopes: ["read", "runner"], reply: RemoteCall },
  "POST /v1/remote-calls/{id}": {
    summary: "Reply to a call as its model, once",
    scopes: ["runner"],
    body: RemoteReply,
    reply: RemoteCallState,
  },
} as const satisfies Endpoints;
