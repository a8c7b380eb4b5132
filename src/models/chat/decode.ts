import type { CompletionUsage } from "openai/resources/completions";
import { LIMITS } from "../../contract/limits.ts";
import {
  type Answer,
  type Decoder,
  inferStopReason,
  isTokenCount,
  type ModelStreamEvent,
  toUsage,
} from "../adapter.ts";
import { ProviderError } from "../errors.ts";
import type { BilledUsage, JsonObject, Part, StopReason } from "../types.ts";
import { addCallDelta, type CallDelta, type PartialCall, toCallParts } from "./calls.ts";

/** OpenAI's delta or complete message, with the fields that compatible servers add. */
interface Delta {
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: JsonObject[] | null;
  extra_content?: JsonObject | null;
  tool_calls?: CallDelta[] | null;
}

/** OpenRouter adds the cost, and DeepSeek has its own name for cached tokens. */
type ChatUsage = CompletionUsage & {
  prompt_cache_hit_tokens?: number;
  cost?: unknown;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: unknown } | null;
};

interface Choice {
  delta?: Delta;
  message?: Delta;
  finish_reason?: string | null;
  /** The finish reason of the host behind a router. */
  native_finish_reason?: string | null;
  usage?: ChatUsage | null;
  error?: unknown;
}

interface Chunk {
  choices?: Choice[];
  usage?: ChatUsage | null;
  x_groq?: { usage?: ChatUsage | null };
  error?: unknown;
}

export function createChatDecoder(emit: (event: ModelStreamEvent) => void): Decoder {
  const calls: PartialCall[] = [];
  const details: JsonObject[] = [];
  let text = "";
  let thinking = "";
  let thinkingField: "reasoning" | "reasoning_content" | undefined;
  let extraContent: JsonObject | undefined;
  let refused = false;
  let reason: string | undefined;
  let nativeReason: string | undefined;
  let usage: BilledUsage | null = null;

  function applyChunk(chunk: Chunk) {
    const choice = chunk.choices?.[0];
    const error = chunk.error ?? choice?.error;
    const isBeforeOutput = text === "" && thinking === "" && calls.length === 0 && details.length === 0;
    if (error || choice?.finish_reason === "error") throw new ProviderError({ body: error, isBeforeOutput });
    const delta = choice?.delta ?? choice?.message;
    if (delta) applyDelta(delta);
    reason = choice?.finish_reason || reason;
    nativeReason = choice?.native_finish_reason || nativeReason;
    // Some servers send a running token count with each chunk. It is final only once the model has stopped.
    const isMidway = !reason && choice?.delta && Object.values(choice.delta).some(Boolean);
    const reported = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage;
    if (isMidway) usage = null;
    else if (reported) usage = readUsage(reported);
  }

  function applyDelta(delta: Delta) {
    // Even an empty `reasoning_content` must be sent back.
    if (typeof delta.reasoning_content === "string") thinkingField = "reasoning_content";
    else if (delta.reasoning) thinkingField ??= "reasoning";
    const thinkingDelta = delta.reasoning_content || delta.reasoning;
    if (thinkingDelta) {
      thinking += thinkingDelta;
      emit({ type: "thinking", text: thinkingDelta });
    }
    for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);

    const content = Array.isArray(delta.content)
      ? delta.content.map((piece) => piece.text ?? "").join("")
      : delta.content;
    const textDelta = content || delta.refusal;
    if (textDelta) {
      text += textDelta;
      emit({ type: "text", text: textDelta });
    }
    refused ||= Boolean(delta.refusal);
    extraContent = delta.extra_content ?? extraContent;
    for (const call of delta.tool_calls ?? []) addCallDelta(calls, call);
  }

  function finish(): Answer {
    if (/malformed_function_call/i.test(`${reason} ${nativeReason}`)) {
      const body = { code: "malformed_function_call", message: "The model's tool call could not be parsed" };
      throw new ProviderError({ body, usage });
    }
    const parts: Part[] = [];
    if (thinkingField || details.length > 0) {
      const raw = {
        ...(thinkingField && { field: thinkingField }),
        ...(details.length > 0 && { reasoning_details: details }),
      };
      parts.push({ type: "thinking", text: thinking, raw });
    }
    if (text) parts.push({ type: "text", text, ...(extraContent && { raw: { extra_content: extraContent } }) });
    parts.push(...toCallParts(calls));
    return { parts, stop: refused ? "refusal" : toStop(reason, nativeReason, parts), usage };
  }

  return {
    event(data) {
      // Proxies append [DONE] to truncated streams too, so it does not prove that the answer is complete.
      if (data.trim() === "[DONE]") return reason || usage ? finish() : undefined;
      applyChunk(JSON.parse(data));
      return undefined;
    },

    document(json) {
      const completion: Chunk = JSON.parse(json);
      const isError = Array.isArray(completion) || Boolean(completion.error);
      if (!completion.choices?.length) throw new ProviderError({ body: completion, isBeforeOutput: isError });
      applyChunk(completion);
      return finish();
    },

    onStreamEnd: () => (reason ? finish() : undefined),
  };
}

/** OpenRouter streams each reasoning detail in pieces, but expects it back merged. */
function addDetail(details: JsonObject[], piece: JsonObject) {
  const last = details.at(-1);
  if (!last || last.signature || last.type !== piece.type || last.index !== piece.index || "data" in piece) {
    details.push(piece);
    return;
  }
  for (const [key, value] of Object.entries(piece)) {
    const isContinued = (key === "text" || key === "summary") && typeof value === "string";
    last[key] = isContinued ? `${last[key] ?? ""}${value}` : value || (last[key] ?? value);
  }
}

const FILTERED = /filter|safety|recitation|blocklist|prohibited|spii|sensitive|refus|guardrail|moderat/i;
const TRUNCATED = /length|max_|limit|abort|cancel|insufficient|timeout|error/i;
const FINISHED = /^(stop|end|eos|tool|function|complete|finished)/i;

/** An unknown finish reason counts as truncation, so that a partial answer is never treated as complete. */
function toStop(reason: string | undefined, nativeReason: string | undefined, parts: Part[]): StopReason {
  const reasons = `${reason} ${nativeReason}`;
  if (FILTERED.test(reasons)) return "refusal";
  const isUnfinished = reason !== undefined && !FINISHED.test(reason);
  return isUnfinished || TRUNCATED.test(reasons) ? "truncated" : inferStopReason(parts);
}

function readUsage(usage: ChatUsage): BilledUsage | null {
  const { prompt_tokens: input, completion_tokens: completion, total_tokens: total } = usage;
  // Some servers bill thinking as output but count it only in the total.
  const output = [input, completion, total].every(isTokenCount) ? Math.max(completion, total - input) : completion;
  const tokens = toUsage({
    input,
    output,
    cacheRead: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: usage.prompt_tokens_details?.cache_write_tokens,
  });
  // With the owner's own key for a host, a router's cost is only its fee.
  const costs = [usage.cost, usage.is_byok ? usage.cost_details?.upstream_inference_cost : 0];
  return tokens && costs.every(isDollars) ? { ...tokens, cost_usd: costs.reduce((sum, cost) => sum + cost) } : tokens;
}

const isDollars = (value: unknown): value is number =>
  typeof value === "number" && value >= 0 && value <= LIMITS.capUsd;
