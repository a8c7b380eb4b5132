import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { asFile, dataUrl } from "../media.ts";
import { asOpenAiFormat, shapeOf } from "../output-schema.ts";
import {
  gptEnforcesSchemas,
  isGeminiAtGoogle,
  isOpenAiReasoningModel,
  needsReasoningContent,
  temperatureOf,
} from "../quirks.ts";
import { cacheRequestOf } from "../routers.ts";
import { argumentsText, tidyMessages, tidySystem } from "../tidy.ts";
import type { JsonObject, Media, Message, ModelRequest, Part } from "../types.ts";

/** What Google says to send with a call that Gemini did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

export function encodeChat(request: ModelRequest): JsonObject {
  const system = tidySystem(request.system).join("\n\n");
  const messages = toMessages(tidyMessages(request, { isChat: true }), request.model);
  const hasTools = request.tools.length > 0;
  const limit = request.maxOutputTokens;
  const { effort, structuredOutput = gptEnforcesSchemas(request.model) } = request.tuning ?? {};
  // Compatible servers hold every token to the schema, which would leave the model no way to call a tool.
  const shape = structuredOutput && !hasTools && request.outputSchema && shapeOf(request.outputSchema);
  return {
    model: request.model,
    // OpenAI refuses both names at once, and its reasoning models refuse the old one. Others silently ignore the new
    // one, which would lift the limit. So the old name is the default: at worst it is refused, which costs nothing.
    ...(isOpenAiReasoningModel(request.model) ? { max_completion_tokens: limit } : { max_tokens: limit }),
    stream: true,
    stream_options: { include_usage: true },
    ...temperatureOf(request),
    ...cacheRequestOf(request),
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
    else if (previous?.role === "user") previous.content = joined(previous.content, contentOf(message, model));
    else sent.push({ role: "user", content: contentOf(message, model) });
  }
  return sent;
}

type Content = string | ChatCompletionContentPart[];

const asParts = (content: Content): ChatCompletionContentPart[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

const joined = (a: Content, b: Content): Content =>
  typeof a === "string" && typeof b === "string" ? `${a}\n\n${b}` : [...asParts(a), ...asParts(b)];

const contentOf = ({ text, media = [] }: Message & { role: "user" }, model: string): Content =>
  media.length === 0 ? text : [...media.map((one) => mediaToPart(one, model)), ...asParts(text)];

/** Google refuses a `file` part, and reads a PDF that is sent as a picture. */
function mediaToPart(media: Media, model: string): ChatCompletionContentPart {
  return media.mediaType === "application/pdf" && !isGeminiAtGoogle(model)
    ? { type: "file", file: asFile(media) }
    : { type: "image_url", image_url: { url: dataUrl(media), detail: "high" } };
}

/** Some servers refuse a call without their own marks on it, which a turn that another model made has not. */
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

/** Reasoning goes back under the name that it came with; some servers refuse a tool turn without it. */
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
