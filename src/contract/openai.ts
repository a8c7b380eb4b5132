import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { OutputTokens } from "./fields.ts";
import { LIMITS } from "./limits.ts";

// OpenAI's shapes. Its clients send many fields that an agent has no use for, so these objects are not strict.

const ContentPart = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string().describe("A data: URL") }) }),
  z.object({ type: z.literal("file"), file: z.object({ file_data: z.string().describe("A data: URL") }) }),
]);

const Message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z
    .union([z.string(), z.array(ContentPart)], "must be text, or a list of text, image_url and file (file_data) parts")
    .nullish(),
});

const ResponseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({ schema: z.record(z.string(), z.unknown()).optional() }),
  }),
]);

export const CompletionRequest = z.object({
  model: z.string().max(200).describe("An agent's name"),
  messages: z.array(Message).min(1).max(LIMITS.chatMessages),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  max_completion_tokens: OutputTokens.nullish().describe("For each of the run's model calls"),
  max_tokens: OutputTokens.nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  response_format: ResponseFormat.nullish(),
});
export type CompletionRequest = z.infer<typeof CompletionRequest>;

const Completion = z.object({
  id: z.string().describe("The run's id"),
  object: z.literal("chat.completion"),
  created: z.int(),
  model: z.string(),
  choices: z.array(
    z.object({
      index: z.int(),
      message: z.object({ role: z.literal("assistant"), content: z.string(), refusal: z.null() }),
      logprobs: z.null(),
      finish_reason: z.enum(["stop", "length"]),
    }),
  ),
  usage: z.object({
    prompt_tokens: z.int(),
    completion_tokens: z.int(),
    total_tokens: z.int(),
    prompt_tokens_details: z.object({ cached_tokens: z.int() }),
    cost_usd: z.number(),
  }),
});
export type Completion = z.infer<typeof Completion>;

/** Azure's clients add `api-version`, and gateways their own parameters. */
export const AnyQuery = z.object({});

const Model = z.object({ id: z.string(), object: z.literal("model"), created: z.int(), owned_by: z.string() });

const OpenAiError = z
  .object({
    error: z.object({
      message: z.string(),
      type: z.string(),
      param: z.null(),
      code: z.string(),
      details: z.unknown().optional(),
    }),
  })
  .meta({ id: "OpenAiError" });

export const openAiEndpoints = {
  "GET /v1/models": {
    summary: "List agents as OpenAI's models",
    scopes: ["read", "run"],
    reply: z.object({ object: z.literal("list"), data: z.array(Model) }),
    query: AnyQuery,
    error: OpenAiError,
  },
  "GET /v1/models/{model}": {
    summary: "Read an agent as one of OpenAI's models",
    scopes: ["read", "run"],
    reply: Model,
    query: AnyQuery,
    error: OpenAiError,
  },
  "POST /v1/chat/completions": {
    summary: "Run an agent as OpenAI's chat completion. Takes an Idempotency-Key",
    scopes: ["run"],
    body: CompletionRequest,
    maxBodyBytes: LIMITS.attachingBodyBytes,
    reply: Completion,
    produces: ["text/event-stream"],
    query: AnyQuery,
    error: OpenAiError,
  },
} as const satisfies Endpoints;
