import type {
  EasyInputMessage,
  ResponseCreateParamsStreaming,
  ResponseInputContent,
  ResponseInputItem,
  ResponseReasoningItem,
} from "openai/resources/responses/responses";
import { isJsonObject } from "../../contract/json.ts";
import { asFile, dataUrl } from "../media.ts";
import { argumentsText, normalizeMessages, normalizeSystem } from "../normalize.ts";
import { asOpenAiFormat, toOutputShape } from "../output-schema.ts";
import { gptEnforcesSchemas, temperatureField } from "../quirks.ts";
import type { JsonObject, Media, Message, ModelRequest, Part } from "../types.ts";

export function encodeResponses(request: ModelRequest): JsonObject {
  const instructions = normalizeSystem(request.system).join("\n\n");
  const hasTools = request.tools.length > 0;
  const { effort, structuredOutput = gptEnforcesSchemas(request.model) } = request.tuning ?? {};
  const shape = structuredOutput && request.outputSchema && toOutputShape(request.outputSchema);
  return {
    model: request.model,
    max_output_tokens: request.maxOutputTokens,
    stream: true,
    store: false,
    ...temperatureField(request),
    ...(effort && { reasoning: { effort } }),
    ...(shape && { text: { format: { type: "json_schema", ...asOpenAiFormat(shape) } } }),
    ...(hasTools && {
      // Strict mode would refuse any schema with an optional field.
      tools: request.tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        name,
        description,
        parameters: inputSchema,
        strict: false,
      })),
    }),
    ...(hasTools && request.withholdTools && { tool_choice: "none" }),
    ...(instructions !== "" && { instructions }),
    input: normalizeMessages(request).flatMap(toItems),
  } satisfies ResponseCreateParamsStreaming;
}

function toItems(message: Message): ResponseInputItem[] {
  switch (message.role) {
    case "user": {
      const { text, media = [] } = message;
      if (media.length === 0) return [{ role: "user", content: text }];
      return [{ role: "user", content: [...media.map(mediaToContent), { type: "input_text", text }] }];
    }
    case "tool":
      return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
    case "assistant": {
      // An item's id ties it to the reasoning before it, and either is refused without the other.
      const hasReasoning = message.parts.some((part) => isReasoningItem(part.raw?.item));
      return message.parts.flatMap((part) => partToItems(part, hasReasoning ? part.raw?.id : undefined));
    }
  }
}

function mediaToContent(media: Media): ResponseInputContent {
  return media.mediaType === "application/pdf"
    ? { type: "input_file", ...asFile(media) }
    : { type: "input_image", image_url: dataUrl(media), detail: "high" };
}

function partToItems(part: Part, id: unknown): ResponseInputItem[] {
  switch (part.type) {
    case "thinking":
      return isReasoningItem(part.raw?.item) ? [part.raw.item] : [];
    case "tool_call": {
      const call = { call_id: part.id, name: part.name, arguments: argumentsText(part.arguments) };
      return [{ type: "function_call", ...(typeof id === "string" && { id }), ...call }];
    }
    case "text": {
      const phase = part.raw?.phase;
      const phased: Pick<EasyInputMessage, "phase"> =
        phase === "commentary" || phase === "final_answer" ? { phase } : {};
      // OpenAI lets `type` be left out here, but llama.cpp does not.
      if (typeof id !== "string") return [{ type: "message", role: "assistant", content: part.text, ...phased }];
      const content = [{ type: "output_text" as const, text: part.text, annotations: [] }];
      return [{ type: "message", id, role: "assistant", status: "completed", content, ...phased }];
    }
  }
}

const isReasoningItem = (item: unknown): item is ResponseReasoningItem =>
  isJsonObject(item) && item.type === "reasoning";
