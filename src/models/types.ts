import type { MediaType } from "../contract/attachments.ts";
import type { Protocol, ReasoningEffort, ToolCallFormat } from "../contract/providers.ts";
import type { Usage } from "../contract/runs.ts";
import type { Script } from "./script.ts";

/** A JSON object: a request's body, a JSON Schema, a provider's own block. */
export type JsonObject = Record<string, unknown>;

/**
 * A part of a model's turn. `raw` holds what the provider needs sent back unchanged (a signature, encrypted reasoning,
 * a phase). Only the adapter that created it reads it, and history repair removes it where it is invalid.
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

/** What the settings add to a request. Stored with the call, so that its record survives settings changes. */
export interface Tuning {
  /** The PROVIDER/NAME that a profile resolved to. */
  model?: string;
  /** A hash of the provider's protocol and URL. Signed blocks are valid only on the server that signed them. */
  server?: string;
  effort?: ReasoningEffort;
  extraBody?: JsonObject;
  toolFormat?: TextFormat;
  structuredOutput?: boolean;
  /** The server runs on its owner's hardware. */
  isLocal?: true;
  /** For a router: the most that a host may charge, in dollars per million tokens. */
  maxPrice?: { prompt: number; completion: number };
}

export interface ModelRequest {
  /** The provider's own name for the model, without `PROVIDER/`. */
  model: string;
  /** The system prompt in at most three blocks, most stable first. A cache breakpoint follows each. */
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
  /** False for a one-off call, where writing to the cache would waste money. */
  cache: boolean;
}

export interface Timeouts {
  callS?: number;
  silenceS?: number;
}

/** What is needed to parse tool calls out of a model's text. */
export interface TextTools {
  format: TextFormat;
  tools: ToolDefinition[];
}

/** By tool name: the original schema, and the inputs that were renamed for the provider. */
export type Renames = Map<string, { schema: JsonObject; pairs: [original: string, sent: string][] }>;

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
  /** As reported by the server. */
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

export interface BilledUsage extends Usage {
  /** The part of `cache_write_tokens` that was kept for longer than the default, at a higher price. */
  long_cache_write_tokens?: number;
  /** The cost that a router reported. */
  cost_usd?: number;
}

export type StopReason = "end" | "tool_calls" | "truncated" | "refusal" | "context_overflow";

/** Why a call failed, classified by what to do next. */
export type CallErrorKind =
  /** 429, 5xx, a dropped socket, a silent stream: try again. */
  | "transient"
  /** An invalid key or exhausted quota: a person has to fix it. */
  | "account"
  | "context_overflow"
  /** The provider could not parse what its own model wrote: ask the model again. */
  | "malformed"
  /** Any other error: retrying the same request would fail again. */
  | "rejected";

export type CallOutcome =
  /** `isWhole`: the server ignored `stream` and sent one JSON document. */
  | { kind: "answered"; parts: Part[]; stop: StopReason; usage: BilledUsage | null; isWhole?: true }
  | {
      kind: "failed";
      fault: CallErrorKind;
      /** Says what to do next. Never contains the API key. */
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
