import type { BilledUsage, JsonObject, ModelRequest, Part, StopReason } from "./types.ts";

/** What a caller hears while the answer is on its way. */
export type Progress =
  | { type: "text" | "thinking"; text: string }
  /** The text so far was not part of the answer. */
  | { type: "restart" }
  /** The input's usage, where the provider reports it before the answer. */
  | { type: "input"; usage: BilledUsage };

export interface Answer {
  parts: Part[];
  stop: StopReason;
  /** Null when the provider reported none; it is never taken for zero. */
  usage: BilledUsage | null;
  isWhole?: true;
}

/** Reads one reply. `event` and `whole` throw a `ProviderError` for an error sent inside it. */
export interface Decoder {
  /** Takes the data of one server-sent event, and gives the answer if that was the final one. */
  event(data: string): Answer | undefined;
  /** Takes a reply that came as one JSON document, although a stream was asked for. */
  whole(json: string): Answer | undefined;
  /** The answer that stands if nothing more comes, for a protocol in which the last event is optional. */
  soFar?(): Answer | undefined;
}

/** All that differs between the protocols. */
export interface Adapter {
  path: string;
  encode(request: ModelRequest): JsonObject;
  decoder(emit: (event: Progress) => void, body: JsonObject): Decoder;
  /** The endpoint that counts a request's tokens, and the fields of the body that it takes. */
  counter?: { path: string; fields: string[] };
}

export const isTokenCount = (value: unknown): value is number =>
  typeof value === "number" && Number.isSafeInteger(value) && value >= 0;

/** Null unless both totals are there. Servers that do not count send zeros, and no real call uses nothing. */
export function toUsage(reported: {
  input: unknown;
  output: unknown;
  cacheRead: unknown;
  cacheWrite: unknown;
  longCacheWrite?: unknown;
}): BilledUsage | null {
  const { input, output } = reported;
  if (!isTokenCount(input) || !isTokenCount(output) || input + output === 0) return null;
  const orZero = (count: unknown) => (isTokenCount(count) ? count : 0);
  const read = orZero(reported.cacheRead);
  const written = orZero(reported.cacheWrite);
  const long = Math.min(orZero(reported.longCacheWrite), written);
  return {
    // A total below its own parts comes from a server that left the cached tokens out of it.
    input_tokens: input < read + written ? input + read + written : input,
    cache_read_tokens: read,
    cache_write_tokens: written,
    output_tokens: output,
    ...(long > 0 && { long_cache_write_tokens: long }),
  };
}

/** Why a model stopped of its own accord. Its parts decide, since some servers say "stop" after a tool call. */
export const naturalStop = (parts: Part[]): StopReason =>
  parts.some(({ type }) => type === "tool_call") ? "tool_calls" : "end";

export const newCallId = () => `call_${crypto.randomUUID().replaceAll("-", "")}`;
