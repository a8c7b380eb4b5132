import type { Answer, ModelStreamEvent } from "./adapter.ts";
import { createTextToolReader } from "./text-tools/read.ts";
import { createThinkingFilter } from "./thinking-tags.ts";
import { normalizeParts } from "./tool-calls.ts";
import { renameInputs } from "./tool-schemas/tools.ts";
import type { HttpConnection, JsonObject } from "./types.ts";

/** Post-processes a decoder's output: extracts thinking and text tool calls, and restores input names. */
export function createAnswerReader(
  connection: HttpConnection,
  body: JsonObject,
  emit: (event: ModelStreamEvent) => void,
) {
  const { protocol, baseUrl, textTools, renames, contextWindow } = connection;
  const calls = textTools && createTextToolReader(textTools, emit);
  // Only open models leave thinking in the text. Remove it first, so that a tool call inside it does not run.
  const servesOpenModels = protocol === "openai-chat" || textTools || contextWindow !== undefined;
  const thinking = servesOpenModels ? createThinkingFilter(`${baseUrl} ${body.model}`, calls?.push ?? emit) : undefined;

  return {
    push: thinking?.push ?? emit,

    finish(decoded: Answer): Answer {
      const filtered = thinking?.finish(decoded) ?? decoded;
      const answer = calls?.finish(filtered) ?? filtered;
      const parts = normalizeParts(answer.parts);
      // When its context window is full, a local server truncates the prompt or answer but may report a normal stop.
      const tokens = answer.usage ? answer.usage.input_tokens + answer.usage.output_tokens : 0;
      return {
        ...answer,
        parts: renames ? renameInputs(parts, renames, "original") : parts,
        stop: tokens >= (contextWindow ?? Infinity) ? "context_overflow" : answer.stop,
      };
    },
  };
}
