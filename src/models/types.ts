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
  /** `isForeign`: another model made the turn. */
  | { role: "assistant"; parts: Part[]; isForeign?: true }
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
  /** The server runs on its owner's hardware. */
  isLocal?: true;
  /** For a router: the most that a host may charge, in dollars a million tokens. */
  maxPrice?: { prompt: number; completion: number };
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

/** By tool: its own schema, and pairs of an input's own name and the one that the provider was sent. */
export type Renames = Map<string, { schema: JsonObject; pairs: [own: string, sent: string][] }>;

export interface HttpConnection {
  protocol: Protocol;
  provider: string;
  baseUrl: string;
  apiKey: string | null;
  /** With lower-case names, and with their secrets filled in. */
  headers?: Record<string, string>;
  /** The values of those secrets, to keep them out of error messages. */
  secrets?: string[];
  timeouts?: Timeouts;
  /** As the server itself states it. */
  contextWindow?: number;
  textTools?: TextTools;
  renames?: Renames;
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
  /** What a router says that it has charged. */
  cost_usd?: number;
}

export type StopReason = "end" | "tool_calls" | "truncated" | "refusal" | "context_overflow";

/** Sorted by what to do next. */
export type CallFault =
  /** 429, 5xx, a dropped socket, a silent stream: try again. */
  | "transient"
  /** A bad key or spent quota: needs a person. */
  | "account"
  | "context_overflow"
  /** The provider could not parse what its own model wrote: ask the model again. */
  | "malformed"
  /** Any other refusal: the same request would be refused again. */
  | "rejected";

export type CallOutcome =
  /** `isWhole`: the reply came in one piece, although a stream was asked for. */
  | { kind: "answered"; parts: Part[]; stop: StopReason; usage: BilledUsage | null; isWhole?: true }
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
      /** No reply came from the model's server, so it may be down. */
      isUnreachable?: true;
      /** The name or position of the tool whose definition was refused. */
      badTool?: string | number;
    };
