import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { asFile, dataUrl } from "../media.ts";
import { argumentsText, normalizeMessages, normalizeSystem } from "../normalize.ts";
import { asOpenAiFormat, toOutputShape } from "../output-schema.ts";
import {
  gptEnforcesSchemas,
  isGeminiAtGoogle,
  isOpenAiReasoningModel,
  needsReasoningContent,
  temperatureField,
} from "../quirks.ts";
import { cacheControlField } from "../routers.ts";
import type { JsonObject, Media, Message, ModelRequest, Part } from "../types.ts";

/** The placeholder signature that Google documents for calls that Gemini did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

export function encodeChat(request: ModelRequest): JsonObject {
  const system = normalizeSystem(request.system).join("\n\n");
  const messages = toMessages(normalizeMessages(request, { isChat: true }), request.model);
  const hasTools = request.tools.length > 0;
  const limit = request.maxOutputTokens;
  const { effort, structuredOutput = gptEnforcesSchemas(request.model) } = request.tuning ?? {};
  // Compatible servers constrain every token to the schema, so the model could not call a tool.
  const shape = structuredOutput && !hasTools && request.outputSchema && toOutputShape(request.outputSchema);
  return {
    model: request.model,
    // OpenAI rejects both fields together, and its reasoning models reject `max_tokens`. Other servers silently ignore
    // `max_completion_tokens`, which would remove the limit. So default to `max_tokens`: a rejection costs nothing.
    ...(isOpenAiReasoningModel(request.model) ? { max_completion_tokens: limit } : { max_tokens: limit }),
    stream: true,
    stream_options: { include_usage: true },
    ...temperatureField(request),
    ...cacheControlField(request),
    ...(effort && { reasoning_effort: effort }),
    ...(shape && { response_format: { type: "json_schema", json_schema: asOpenAiFormat(shape) } }),
    ...(hasTools && {
      tools: request.tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        function: { name, description, parameters: inputSchema },
      })),
    }),
    ...(hasTools && request.withholdTools && { tool_choice: "none" }),
    messages: system === "" ? messages : [{ role: "system", content: system }, ...messages],
  } satisfies ChatCompletionCreateParamsStreaming;
}

/** Content is a string unless it has media, and roles alternate, because many servers' templates take nothing else. */
function toMessages(messages: Message[], model: string): ChatCompletionMessageParam[] {
  const sent: ChatCompletionMessageParam[] = [];
  for (const message of messages) {
    const previous = sent.at(-1);
    if (message.role === "assistant") sent.push(toAssistantMessage(message.parts, model));
    else if (message.role === "tool") sent.push({ role: "tool", tool_call_id: message.callId, content: message.text });
    else if (previous?.role === "user") previous.content = joinContent(previous.content, contentOf(message, model));
    else sent.push({ role: "user", content: contentOf(message, model) });
  }
  return sent;
}

type Content = string | ChatCompletionContentPart[];

const asParts = (content: Content): ChatCompletionContentPart[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

const joinContent = (a: Content, b: Content): Content =>
  typeof a === "string" && typeof b === "string" ? `${a}\n\n${b}` : [...asParts(a), ...asParts(b)];

const contentOf = ({ text, media = [] }: Message & { role: "user" }, model: string): Content =>
  media.length === 0 ? text : [...media.map((file) => mediaToPart(file, model)), ...asParts(text)];

/** Google refuses a `file` part, and reads a PDF that is sent as an image. */
function mediaToPart(media: Media, model: string): ChatCompletionContentPart {
  return media.mediaType === "application/pdf" && !isGeminiAtGoogle(model)
    ? { type: "file", file: asFile(media) }
    : { type: "image_url", image_url: { url: dataUrl(media), detail: "high" } };
}

/** Some servers reject a call without their own metadata, so calls made by another model get placeholders. */
function toAssistantMessage(parts: Part[], model: string): ChatCompletionAssistantMessageParam {
  const calls = parts
    .filter((part) => part.type === "tool_call")
    .map((call, position) => ({
      id: call.id,
      type: "function" as const,
      function: { name: call.name, arguments: argumentsText(call.arguments) },
      ...(position === 0 && isGeminiAtGoogle(model) && UNSIGNED),
      ...echoedExtraContent(call),
    }));
  const texts = parts.filter((part) => part.type === "text");
  return {
    role: "assistant",
    content: texts.map(({ text }) => text).join("\n\n"),
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(calls.length > 0 && needsReasoningContent(model) && { reasoning_content: "" }),
    ...echoedReasoning(parts.findLast((part) => part.type === "thinking")),
    ...echoedExtraContent(texts.at(-1)),
  };
}

/** Sends reasoning back in the field that it came in. Some servers reject a tool turn without it. */
function echoedReasoning(thinking: { text: string; raw?: JsonObject } | undefined): JsonObject {
  const { field, reasoning_details } = thinking?.raw ?? {};
  return {
    ...((field === "reasoning" || field === "reasoning_content") && { [field]: thinking?.text }),
    ...(reasoning_details !== undefined && { reasoning_details }),
  };
}

/** Gemini keeps its `thought_signature` here. */
function echoedExtraContent(part: Part | undefined): JsonObject {
  return part?.raw?.extra_content === undefined ? {} : { extra_content: part.raw.extra_content };
}
