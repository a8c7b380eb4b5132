import type {
  ContentBlock,
  Message,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  Usage,
} from "@anthropic-ai/sdk/resources/messages";
import { type Answer, type Decoder, isTokenCount, naturalStop, type Progress, toUsage } from "../adapter.ts";
import { ProviderError } from "../faults.ts";
import type { BilledUsage, Part, StopReason } from "../types.ts";

type ErrorEvent = { type: "error" };

export function createMessagesDecoder(emit: (event: Progress) => void): Decoder {
  const blocks = new Map<number, ContentBlock>();
  const inputs = new Map<number, string>();
  let opening: Usage | undefined;
  let closing: MessageDeltaUsage | undefined;
  let reason: string | null = null;

  function begin(index: number, block: ContentBlock) {
    blocks.set(index, block);
    if (block.type === "text" && block.text) emit({ type: "text", text: block.text });
    if (block.type === "thinking" && block.thinking) emit({ type: "thinking", text: block.thinking });
  }

  function extend(index: number, delta: RawContentBlockDelta) {
    const block = blocks.get(index);
    if (delta.type === "text_delta" && block?.type === "text") {
      block.text += delta.text;
      if (delta.text) emit({ type: "text", text: delta.text });
    } else if (delta.type === "thinking_delta" && block?.type === "thinking") {
      block.thinking += delta.thinking;
      if (delta.thinking) emit({ type: "thinking", text: delta.thinking });
    } else if (delta.type === "signature_delta" && block?.type === "thinking") {
      block.signature = (block.signature ?? "") + delta.signature;
    } else if (delta.type === "input_json_delta") {
      inputs.set(index, (inputs.get(index) ?? "") + delta.partial_json);
    }
  }

  function finish(): Answer {
    const usage = readUsage(opening, closing, closing?.output_tokens);
    // Output that broke its schema must be thrown away, which leaves an empty reply that is still paid for.
    if (reason === "schema_enforcement_failed") return { parts: [], stop: "end", usage };
    const parts = [...blocks].flatMap(([index, block]) => toParts(block, inputs.get(index)));
    return { parts, stop: toStop(reason, parts), usage };
  }

  return {
    event(data) {
      const event: RawMessageStreamEvent | ErrorEvent = JSON.parse(data);
      switch (event.type) {
        case "message_start": {
          opening = event.message.usage;
          const usage = readUsage(opening, undefined, 0);
          if (usage) emit({ type: "input", usage });
          break;
        }
        case "content_block_start":
          begin(event.index, event.content_block);
          break;
        case "content_block_delta":
          extend(event.index, event.delta);
          break;
        case "message_delta":
          reason = event.delta.stop_reason ?? reason;
          closing = event.usage ?? closing;
          break;
        case "message_stop":
          return finish();
        case "error":
          throw new ProviderError({ body: event, isFirst: !opening && blocks.size === 0 });
      }
      return undefined;
    },

    whole(json) {
      const message: Message | ErrorEvent = JSON.parse(json);
      if (message.type !== "message") throw new ProviderError({ body: message, isFirst: message.type === "error" });
      for (const [index, block] of message.content.entries()) begin(index, block);
      opening = closing = message.usage;
      reason = message.stop_reason;
      return finish();
    },
  };
}

function toParts(block: ContentBlock, streamedInput: string | undefined): Part[] {
  switch (block.type) {
    case "text":
      return block.text ? [{ type: "text", text: block.text }] : [];
    case "thinking":
      return [
        { type: "thinking", text: block.thinking, ...(block.signature && { raw: { signature: block.signature } }) },
      ];
    case "redacted_thinking":
      return [{ type: "thinking", text: "", raw: { redacted: block.data } }];
    case "tool_use": {
      const input = streamedInput || JSON.stringify(block.input ?? {});
      return [{ type: "tool_call", id: block.id, name: block.name, arguments: input }];
    }
    default:
      // The rest belong to tools that the provider runs, which we never offer.
      return [];
  }
}

function toStop(reason: string | null, parts: Part[]): StopReason {
  switch (reason) {
    case null:
    case "end_turn":
    case "stop_sequence":
    case "tool_use":
      return naturalStop(parts);
    case "refusal":
      return "refusal";
    case "model_context_window_exceeded":
      return "context_overflow";
    default:
      // max_tokens, pause_turn, compaction, server_timeout and any newer reason: the model had not finished.
      return "truncated";
  }
}

/** Streamed counts are cumulative, so the later one wins. Anthropic's `input_tokens` leaves the cached ones out. */
function readUsage(
  opening: Usage | undefined,
  closing: MessageDeltaUsage | undefined,
  output: unknown,
): BilledUsage | null {
  const fresh = closing?.input_tokens || opening?.input_tokens;
  const cacheRead = closing?.cache_read_input_tokens || opening?.cache_read_input_tokens || 0;
  const cacheWrite = closing?.cache_creation_input_tokens || opening?.cache_creation_input_tokens || 0;
  if (!isTokenCount(fresh)) return null;
  const longCacheWrite = opening?.cache_creation?.ephemeral_1h_input_tokens;
  return toUsage({ input: fresh + cacheRead + cacheWrite, output, cacheRead, cacheWrite, longCacheWrite });
}
