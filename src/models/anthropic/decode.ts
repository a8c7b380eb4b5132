import type {
  ContentBlock,
  Message,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  Usage,
} from "@anthropic-ai/sdk/resources/messages";
import {
  type Answer,
  type Decoder,
  inferStopReason,
  isTokenCount,
  type ModelStreamEvent,
  toUsage,
} from "../adapter.ts";
import { ProviderError } from "../errors.ts";
import type { BilledUsage, Part, StopReason } from "../types.ts";

type ErrorEvent = { type: "error" };

export function createMessagesDecoder(emit: (event: ModelStreamEvent) => void): Decoder {
  const blocks = new Map<number, ContentBlock>();
  const inputs = new Map<number, string>();
  let startUsage: Usage | undefined;
  let endUsage: MessageDeltaUsage | undefined;
  let reason: string | null = null;

  function startBlock(index: number, block: ContentBlock) {
    blocks.set(index, block);
    if (block.type === "text" && block.text) emit({ type: "text", text: block.text });
    if (block.type === "thinking" && block.thinking) emit({ type: "thinking", text: block.thinking });
  }

  function applyDelta(index: number, delta: RawContentBlockDelta) {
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
    const usage = readUsage(startUsage, endUsage, endUsage?.output_tokens);
    // Output that violates its schema is discarded, which leaves an empty reply that is still billed.
    if (reason === "schema_enforcement_failed") return { parts: [], stop: "end", usage };
    const parts = [...blocks].flatMap(([index, block]) => toParts(block, inputs.get(index)));
    return { parts, stop: toStop(reason, parts), usage };
  }

  return {
    event(data) {
      const event: RawMessageStreamEvent | ErrorEvent = JSON.parse(data);
      switch (event.type) {
        case "message_start": {
          startUsage = event.message.usage;
          const usage = readUsage(startUsage, undefined, 0);
          if (usage) emit({ type: "input", usage });
          break;
        }
        case "content_block_start":
          startBlock(event.index, event.content_block);
          break;
        case "content_block_delta":
          applyDelta(event.index, event.delta);
          break;
        case "message_delta":
          reason = event.delta.stop_reason ?? reason;
          endUsage = event.usage ?? endUsage;
          break;
        case "message_stop":
          return finish();
        case "error":
          throw new ProviderError({ body: event, isBeforeOutput: !startUsage && blocks.size === 0 });
      }
      return undefined;
    },

    document(json) {
      const message: Message | ErrorEvent = JSON.parse(json);
      if (message.type !== "message")
        throw new ProviderError({ body: message, isBeforeOutput: message.type === "error" });
      for (const [index, block] of message.content.entries()) startBlock(index, block);
      startUsage = endUsage = message.usage;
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
      return inferStopReason(parts);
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
  startUsage: Usage | undefined,
  endUsage: MessageDeltaUsage | undefined,
  output: unknown,
): BilledUsage | null {
  const uncached = endUsage?.input_tokens || startUsage?.input_tokens;
  const cacheRead = endUsage?.cache_read_input_tokens || startUsage?.cache_read_input_tokens || 0;
  const cacheWrite = endUsage?.cache_creation_input_tokens || startUsage?.cache_creation_input_tokens || 0;
  if (!isTokenCount(uncached)) return null;
  const longCacheWrite = startUsage?.cache_creation?.ephemeral_1h_input_tokens;
  return toUsage({ input: uncached + cacheRead + cacheWrite, output, cacheRead, cacheWrite, longCacheWrite });
}
