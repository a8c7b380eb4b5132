import type { Answer, Progress } from "./adapter.ts";
import { createTextToolReader } from "./text-tools/read.ts";
import { createThinkingFilter } from "./thinking-tags.ts";
import { normalizeParts } from "./tool-calls.ts";
import { renameInputs } from "./tool-schemas/tools.ts";
import type { HttpConnection, JsonObject } from "./types.ts";

/** Turns what a decoder reads, in any protocol, into what the model meant. `push` takes the stream, and `finish` its end. */
export function createAnswerReader(connection: HttpConnection, body: JsonObject, emit: (event: Progress) => void) {
  const { protocol, baseUrl, textTools, renames, contextWindow } = connection;
  const calls = textTools && createTextToolReader(textTools, emit);
  // Anthropic and OpenAI never leave thinking in the text. It is taken out first: a call that is only thought of must not run.
  const servesOpenModels = protocol === "openai-chat" || textTools || contextWindow !== undefined;
  const thinking = servesOpenModels ? createThinkingFilter(`${baseUrl} ${body.model}`, calls?.push ?? emit) : undefined;

  return {
    push: thinking?.push ?? emit,

    finish(decoded: Answer): Answer {
      const answered = thinking?.finish(decoded) ?? decoded;
      const answer = calls?.finish(answered) ?? answered;
      const parts = normalizeParts(answer.parts);
      // When its window is full, a local server cuts the prompt or the answer, and may still report a normal end.
      const tokens = answer.usage ? answer.usage.input_tokens + answer.usage.output_tokens : 0;
      return {
        ...answer,
        parts: renames ? renameInputs(parts, renames, "own") : parts,
        stop: tokens >= (contextWindow ?? Infinity) ? "context_overflow" : answer.stop,
      };
    },
  };
}
