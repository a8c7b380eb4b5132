import type { MediaType } from "../contract/attachments.ts";
import type { Protocol, ReasoningEffort, ToolCallFormat } from "../contract/providers.ts";
import type { Usage } from "../contract/runs.ts";
import type { Script } from "./script.ts";

/** A JSON object: a request's body, a JSON Schema, a provider's own block. */
export type JsonObject = Record<string, unknown>;

/**
 * A piece of a model's turn. `raw` is whatever the provider needs sent back byte for byte (a signature, encrypted
 * reasoning, a phase). Only the adapter that made it reads it, and history repair removes it where it is not valid.
 */
export type Part =
  | { type: "text"; text: string; raw?: JsonObject }
  | { type: "thinking"; text: string; raw?: JsonObject }
  /** `arguments` is the JSON text as the model wrote it, which may be malformed. */
  | { type: "tool_call"; id: string; name: string; arguments: string; raw?: JsonObject };

/** An image or a PDF. */
export interface Media {
  mediaType: MediaType;
  base64: string;
}

export type Message =
  | { role: "user"; text: string; media?: Media[] }
  | { role: "assistant"; parts: Part[] }
  | { role: "tool"; callId: string; text: string; isError: boolean };

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export type TextFormat = Exclude<ToolCallFormat, "native">;

/** All that the settings add to a request. It is stored with the call, whose record outlives a change to them. */
export interface Tuning {
  /** The PROVIDER/NAME that a profile stood for. */
  model?: string;
  /** A hash of the protocol and address that the settings gave the provider. Another server knows none of its blocks. */
  server?: string;
  effort?: ReasoningEffort;
  extraBody?: JsonObject;
  toolFormat?: TextFormat;
  structuredOutput?: boolean;
}

export interface ModelRequest {
  /** The provider's own name for the model, without `PROVIDER/`. */
  model: string;
  /** The system prompt in at most three blocks, most stable first. A cache break point follows each. */
  system: string[];
  tools: ToolDefinition[];
  /** The tools stay defined, since the history mentions them, but the model may call none. */
  withholdTools?: boolean;
  /** Already repaired: it starts with the user, does not end with the assistant, and each call has its result. */
  messages: Message[];
  maxOutputTokens: number;
  temperature?: number;
  /** Enforced as far as the provider can. The prompt must state it too. */
  outputSchema?: JsonObject;
  tuning?: Tuning;
  /** False for a single call that nothing will follow, where a cache write would be money lost. */
  cache: boolean;
}

export interface Timeouts {
  callS?: number;
  silenceS?: number;
}

/** What it takes to find calls in a model's text. */
export interface TextTools {
  format: TextFormat;
  tools: ToolDefinition[];
}

export interface HttpConnection {
  protocol: Protocol;
  provider: string;
  baseUrl: string;
  apiKey: string | null;
  timeouts?: Timeouts;
  textTools?: TextTools;
}

/** Where a call goes. Plain data, so that it can be handed to a `Helper` object. */
export type Connection =
  | HttpConnection
  | { protocol: "scripted"; provider: string; script: Script }
  | { protocol: "code"; provider: string; timeouts: Timeouts }
  | { protocol: "remote"; provider: string };

/** Usage as billed. */
export interface BilledUsage extends Usage {
  /** The part of `cache_write_tokens` that was kept for longer than the default, at a higher price. */
  long_cache_write_tokens?: number;
}

export type StopReason = "end" | "tool_calls" | "truncated" | "refusal" | "context_overflow";

/** Sorted by what to do next. */
export type CallFault =
  /** 429, 5xx, a dropped socket, a silent stream: try again. */
  | "transient"
  /** A bad key or spent quota: needs a person. */
  | "account"
  | "context_overflow"
  /** Any other refusal: the same request would be refused again. */
  | "rejected";

export type CallOutcome =
  | { kind: "answered"; parts: Part[]; stop: StopReason; usage: BilledUsage | null }
  | {
      kind: "failed";
      fault: CallFault;
      /** Says what to do, and never holds the API key. */
      message: string;
      /** False only where the provider certainly did no work: it refused, or was never reached. */
      billable: boolean;
      /** From the `input` event, if one came. */
      usage: BilledUsage | null;
      retryAfterMs?: number;
    };
