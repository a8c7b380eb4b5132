import type { BilledUsage, JsonObject, ModelRequest, Part, StopReason } from "./types.ts";

/** An event that is emitted while the answer streams. */
export type ModelStreamEvent =
  | { type: "text" | "thinking"; text: string }
  /** Discard the text streamed so far: it was not part of the answer. */
  | { type: "restart" }
  /** Input token usage, if the provider reports it before the answer. */
  | { type: "input"; usage: BilledUsage };

export interface Answer {
  parts: Part[];
  stop: StopReason;
  /** Null if the provider reported no usage. Never treat that as zero. */
  usage: BilledUsage | null;
  isWhole?: true;
}

/** Decodes one response. `event` and `document` throw a `ProviderError` if it contains an error. */
export interface Decoder {
  /** Consumes one server-sent event. Returns the answer after the final event. */
  event(data: string): Answer | undefined;
  /** Consumes a response from a server that ignored `stream` and sent one JSON document. */
  document(json: string): Answer | undefined;
  /** Returns the answer, if it is complete, in a protocol whose final event is optional. */
  onStreamEnd?(): Answer | undefined;
}

/** The protocol-specific part of a model call. */
export interface Adapter {
  path: string;
  encode(request: ModelRequest): JsonObject;
  decoder(emit: (event: ModelStreamEvent) => void, body: JsonObject): Decoder;
  /** The endpoint that counts a request's tokens, and the fields of the body that it takes. */
  counter?: { path: string; fields: string[] };
}

export const isTokenCount = (value: unknown): value is number =>
  typeof value === "number" && Number.isSafeInteger(value) && value >= 0;

/** Returns null if a total is missing or both are zero, which is what servers that do not count tokens send. */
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
    // Some servers leave cached tokens out of the total.
    input_tokens: input < read + written ? input + read + written : input,
    cache_read_tokens: read,
    cache_write_tokens: written,
    output_tokens: output,
    ...(long > 0 && { long_cache_write_tokens: long }),
  };
}

/** The stop reason of a turn that ended normally. Some servers report "stop" after a tool call. */
export const inferStopReason = (parts: Part[]): StopReason =>
  parts.some(({ type }) => type === "tool_call") ? "tool_calls" : "end";

export const newCallId = () => `call_${crypto.randomUUID().replaceAll("-", "")}`;
