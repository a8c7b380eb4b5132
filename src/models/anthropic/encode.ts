import type {
  ContentBlockParam,
  MessageCreateParamsStreaming,
  OutputConfig,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import { argumentsText, BLANK, isBlank, normalizeMessages, normalizeSystem } from "../normalize.ts";
import { toOutputShape } from "../output-schema.ts";
import { claudeEnforcesSchemas } from "../quirks.ts";
import type { JsonObject, Media, Message, ModelRequest, Part } from "../types.ts";

/** Anthropic allows four cache breakpoints, and the last message uses one. */
const SYSTEM_BREAKPOINTS = 3;
const BREAKPOINT = { cache_control: { type: "ephemeral" } } as const;
/** Anthropic rejects a schema above either limit as too complex. */
const MAX_OPTIONAL = 24;
const MAX_UNIONS = 16;

interface Turn {
  role: "user" | "assistant";
  content: ContentBlockParam[];
}

/** No temperature is ever sent: this version of the API refuses one for every model. */
export function encodeMessages(request: ModelRequest): JsonObject {
  const system = normalizeSystem(request.system).map(
    (text, index): TextBlockParam => ({
      type: "text",
      text,
      ...(request.cache && index < SYSTEM_BREAKPOINTS && BREAKPOINT),
    }),
  );
  const messages = toTurns(normalizeMessages(request));
  const end = messages.at(-1)?.content.at(-1);
  if (request.cache && end) Object.assign(end, BREAKPOINT);

  const hasTools = request.tools.length > 0;
  return {
    model: request.model,
    max_tokens: request.maxOutputTokens,
    stream: true,
    ...outputConfigField(request),
    ...(hasTools && {
      tools: request.tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: { ...inputSchema, type: "object" },
      })),
    }),
    ...(hasTools && request.withholdTools && { tool_choice: { type: "none" } }),
    ...(system.length > 0 && { system }),
    messages,
  } satisfies MessageCreateParamsStreaming;
}

function outputConfigField({ model, outputSchema, tuning = {} }: ModelRequest): { output_config?: OutputConfig } {
  const { effort, structuredOutput = claudeEnforcesSchemas(model) } = tuning;
  const shape = outputSchema && structuredOutput ? toOutputShape(outputSchema) : undefined;
  const config: OutputConfig = {};
  if (effort) config.effort = effort === "none" || effort === "minimal" ? "low" : effort;
  if (shape && shape.optional <= MAX_OPTIONAL && shape.unions <= MAX_UNIONS)
    config.format = { type: "json_schema", schema: shape.schema };
  return config.effort || config.format ? { output_config: config } : {};
}

function toTurns(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const previous = turns.at(-1);
    if (previous?.role === role) previous.content.push(...toBlocks(message));
    else turns.push({ role, content: toBlocks(message) });
  }
  return turns;
}

function toBlocks(message: Message): ContentBlockParam[] {
  switch (message.role) {
    case "user":
      return [...(message.media ?? []).map(mediaToBlock), { type: "text", text: message.text }];
    case "assistant":
      return message.parts.flatMap(partToBlocks);
    case "tool": {
      const content = isBlank(message.text) ? BLANK : message.text;
      return [
        { type: "tool_result", tool_use_id: message.callId, content, ...(message.isError && { is_error: true }) },
      ];
    }
  }
}

function mediaToBlock({ mediaType, base64: data }: Media): ContentBlockParam {
  return mediaType === "application/pdf"
    ? { type: "document", source: { type: "base64", media_type: mediaType, data } }
    : { type: "image", source: { type: "base64", media_type: mediaType, data } };
}

function partToBlocks(part: Part): ContentBlockParam[] {
  switch (part.type) {
    case "text":
      return [{ type: "text", text: part.text }];
    case "tool_call":
      return [{ type: "tool_use", id: part.id, name: part.name, input: JSON.parse(argumentsText(part.arguments)) }];
    case "thinking": {
      const { signature, redacted } = part.raw ?? {};
      if (typeof redacted === "string") return [{ type: "redacted_thinking", data: redacted }];
      return typeof signature === "string" ? [{ type: "thinking", thinking: part.text, signature }] : [];
    }
  }
}
