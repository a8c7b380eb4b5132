import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { type Answer, type Decoder, inferStopReason, type ModelStreamEvent, toUsage } from "../adapter.ts";
import { ProviderError } from "../errors.ts";
import type { BilledUsage, JsonObject, Part, StopReason } from "../types.ts";

export function createResponsesDecoder(emit: (event: ModelStreamEvent) => void, body: JsonObject): Decoder {
  const finished: ResponseOutputItem[] = [];
  let hasOutput = false;

  function finish(response: Response): Answer {
    const usage = readUsage(response);
    if (response.error || response.status === "failed")
      throw new ProviderError({ body: response.error, usage, isBeforeOutput: !hasOutput && !response.output?.length });
    // Only streamed items reliably include encrypted reasoning, and only the final event includes a truncated item.
    const items = [...finished, ...(response.output ?? []).slice(finished.length)];
    const parts = items.flatMap(toParts);
    // llama.cpp reports every response as completed, and omits `incomplete_details`.
    const isTruncated =
      !("incomplete_details" in response) && Number(usage?.output_tokens) >= Number(body.max_output_tokens);
    return { parts, stop: isTruncated ? "truncated" : toStop(response, items, parts), usage };
  }

  return {
    event(data) {
      if (data === "[DONE]") return undefined;
      const event: ResponseStreamEvent = JSON.parse(data);
      hasOutput ||= /^response\.(output|reasoning|function)/.test(event.type);
      switch (event.type) {
        case "response.output_text.delta":
        case "response.refusal.delta":
          if (event.delta) emit({ type: "text", text: event.delta });
          break;
        case "response.reasoning_summary_text.delta":
        case "response.reasoning_text.delta":
          if (event.delta) emit({ type: "thinking", text: event.delta });
          break;
        case "response.output_item.done":
          finished.push(event.item);
          break;
        case "response.completed":
        case "response.incomplete":
        case "response.failed":
          return finish(event.response);
        default:
          if (event.type === "error" || "error" in event)
            throw new ProviderError({ body: event, isBeforeOutput: !hasOutput });
      }
      return undefined;
    },

    document(json) {
      const response: Response = JSON.parse(json);
      if (!Array.isArray(response.output))
        throw new ProviderError({ body: response, isBeforeOutput: Boolean(response.error) });
      const answer = finish(response);
      for (const part of answer.parts) {
        if (part.type !== "tool_call" && part.text) emit({ type: part.type, text: part.text });
      }
      return answer;
    },
  };
}

function toParts(item: ResponseOutputItem): Part[] {
  switch (item.type) {
    case "message": {
      const text = item.content.map((piece) => (piece.type === "refusal" ? piece.refusal : piece.text)).join("");
      return text ? [{ type: "text", text, raw: { id: item.id, ...(item.phase && { phase: item.phase }) } }] : [];
    }
    case "reasoning": {
      const text = [...(item.summary ?? []), ...(item.content ?? [])].map((piece) => piece.text).join("\n\n");
      // Nothing is stored at the provider, so an item can go back only if it carries its own content.
      const isReplayable = Boolean(item.encrypted_content || item.content?.length);
      return [{ type: "thinking", text, ...(isReplayable && { raw: { item } }) }];
    }
    case "function_call": {
      const call = { id: item.call_id, name: item.name, arguments: item.arguments || "{}" };
      return [{ type: "tool_call", ...call, ...(item.id && { raw: { id: item.id } }) }];
    }
    default:
      return [];
  }
}

function toStop(response: Response, items: ResponseOutputItem[], parts: Part[]): StopReason {
  if (response.incomplete_details?.reason === "content_filter") return "refusal";
  if (response.status && response.status !== "completed") return "truncated";
  const refused = items.some((item) => item.type === "message" && item.content.some(({ type }) => type === "refusal"));
  return refused ? "refusal" : inferStopReason(parts);
}

function readUsage({ usage }: Response): BilledUsage | null {
  const details = usage?.input_tokens_details;
  return toUsage({
    input: usage?.input_tokens,
    output: usage?.output_tokens,
    cacheRead: details?.cached_tokens,
    cacheWrite: details?.cache_write_tokens,
    longCacheWrite: details?.cache_write_tokens_details?.ttl_12h_tokens,
  });
}
