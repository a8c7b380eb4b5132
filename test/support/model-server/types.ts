export interface Tokens {
  fresh: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

interface Fault {
  status: number;
  message?: string;
  type?: string;
  code?: string;
  headers?: Record<string, string>;
}

/** The part of a reply that a cut, a stall or an error comes in the middle of. */
export type Place = "thinking" | "text" | "arguments";

/** What a script answers. A string is its text. Output past the request's limit is truncated, as a provider would. */
export type Reply =
  | string
  | {
      text?: string;
      thinking?: string;
      /** `arguments` is sent as it is, in place of `input`, and may be malformed. */
      calls?: { name: string; input?: object; arguments?: string; id?: string }[];
      /** In place of the counted tokens. With null they are billed as counted, and none are reported. */
      usage?: Partial<Tokens> | null;
      /** The protocol's own word for why the model stopped. */
      stop?: string;
      /** How many pieces each text is streamed in. Default 2. */
      deltas?: number;
      /** An HTTP error, at no charge. With `at`, an error event inside the stream. */
      error?: Fault & { at?: Place };
      /** Nothing is sent, not even headers, until this settles. */
      hold?: Promise<unknown>;
      /** Pauses midway (by default in the text) until `until` settles, or for ever. */
      stall?: { at?: Place; until?: Promise<unknown> };
      /** Ends the stream midway, with a clean end of the HTTP reply. */
      cut?: Place;
      /** Destroys the socket: midway, or before the headers if true. */
      drop?: true | Place;
      /** One JSON document, even if a stream was asked for. */
      json?: true;
      /** Exactly this body, with status 200, for shapes that no well-behaved server sends. */
      raw?: string;
    };

export type Replier = (call: Call, index: number) => Reply | Promise<Reply>;

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  calls: { id: string; name: string; arguments: string }[];
  thinking: { text?: string; signature?: string }[];
  callId?: string;
}

/** A request, in the same shape for every protocol. */
export interface Call {
  protocol: "anthropic" | "openai-responses" | "openai-chat";
  model: string;
  limit: number;
  system: string;
  messages: SeenMessage[];
  tools: { name: string; description: string; schema: object }[];
  /** The text of each tool result. */
  results: string[];
  /** The latest user message. */
  input: string;
  /** Model turns since the latest user message. */
  turn: number;
  body: Record<string, unknown>;
  /** The body as it arrived. */
  text: string;
  headers: Record<string, string>;
  promptBytes: number;
  inputTokens: number;
  state: "open" | "answered" | "failed" | "cut" | "hung_up";
  /** What the provider charges for it, in nano-dollars. */
  nanos: number;
  /** Settles once the reply is over or the client has hung up. */
  ended: Promise<void>;
}

export interface Scripted {
  cue: string;
  /** May be replaced between calls. */
  reply: Reply | Replier;
  bytesPerToken: number;
  calls: Call[];
  /** Requests to count tokens. */
  counts: Call[];
  /** The message of each 400 for an invalid request, as opposed to a scripted error. */
  refusals: string[];
  waiting: (() => void)[];
  /** Nano-dollars. */
  bill(): number;
  /** Waits until `count` calls have arrived, and gives the last of them. */
  called(count?: number): Promise<Call>;
}
