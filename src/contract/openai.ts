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

const FunctionCall = z.object({ name: z.string(), arguments: z.string().describe("JSON text") });
/** Some clients store a call with no arguments as null. */
const PastCall = FunctionCall.extend({ arguments: z.string().nullish() });

const Message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z
    .union([z.string(), z.array(ContentPart)], "must be text, or a list of text, image_url and file (file_data) parts")
    .nullish(),
  name: z.string().nullish(),
  tool_calls: z.array(z.object({ id: z.string().optional(), function: PastCall })).nullish(),
  tool_call_id: z.string().nullish(),
  function_call: PastCall.nullish(),
});
export type ChatMessage = z.infer<typeof Message>;

const Named = z.object({ name: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/, "must be 1 to 64 letters, digits, _ and -") });

const FunctionDefinition = Named.extend({
  description: z.string().nullish(),
  parameters: z.record(z.string(), z.unknown()).nullish(),
});
export type FunctionDefinition = z.infer<typeof FunctionDefinition>;

const FunctionType = z.literal("function", "only tools of the type `function` are supported");
const ChosenTool = z.object({ type: FunctionType, function: Named });

const ToolChoice = z.union(
  [
    z.enum(["none", "auto", "required"]),
    ChosenTool,
    z.object({
      type: z.literal("allowed_tools"),
      allowed_tools: z.object({
        mode: z.enum(["auto", "required"]),
        tools: z.array(ChosenTool).max(LIMITS.clientTools),
      }),
    }),
  ],
  "must be none, auto, required, a function or allowed_tools",
);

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
  stop: z.union([z.string(), z.array(z.string()).max(LIMITS.stopSequences)]).nullish(),
  tools: z
    .array(z.object({ type: FunctionType.optional(), function: FunctionDefinition }))
    .max(LIMITS.clientTools)
    .nullish()
    .describe("Client-side tools, offered alongside the agent's. The client runs them"),
  tool_choice: ToolChoice.nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  functions: z.array(FunctionDefinition).max(LIMITS.clientTools).nullish(),
  function_call: z.union([z.enum(["none", "auto"]), Named]).nullish(),
  n: z.int().max(1, "a run gives one answer; send a request for each").nullish(),
  logprobs: z
    .boolean()
    .refine((wanted) => !wanted, "is not supported")
    .nullish(),
  modalities: z.array(z.literal("text", "a run answers only in text")).nullish(),
});
export type CompletionRequest = z.infer<typeof CompletionRequest>;

const CompletionMessage = z.object({
  role: z.literal("assistant"),
  content: z.string(),
  refusal: z.null(),
  tool_calls: z.array(z.object({ id: z.string(), type: z.literal("function"), function: FunctionCall })).optional(),
  function_call: FunctionCall.optional(),
});
export type CompletionMessage = z.infer<typeof CompletionMessage>;

const Completion = z.object({
  id: z.string().describe("The run's id"),
  object: z.literal("chat.completion"),
  created: z.int(),
  model: z.string(),
  choices: z.array(
    z.object({
      index: z.int(),
      message: CompletionMessage,
      logprobs: z.null(),
      finish_reason: z.enum(["stop", "length", "tool_calls", "function_call"]),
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
    summary: "List agents as OpenAI models",
    scopes: ["read", "run"],
    reply: z.object({ object: z.literal("list"), data: z.array(Model) }),
    query: AnyQuery,
    error: OpenAiError,
  },
  "GET /v1/models/{model}": {
    summary: "Read an agent as an OpenAI model",
    scopes: ["read", "run"],
    reply: Model,
    query: AnyQuery,
    error: OpenAiError,
  },
  "POST /v1/chat/completions": {
    summary: "Run an agent as an OpenAI chat completion. Takes an Idempotency-Key",
    scopes: ["run"],
    body: CompletionRequest,
    maxBodyBytes: LIMITS.attachingBodyBytes,
    reply: Completion,
    produces: ["text/event-stream"],
    query: AnyQuery,
    error: OpenAiError,
  },
} as const satisfies Endpoints;
