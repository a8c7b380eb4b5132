import { LRUCache } from "lru-cache";
import { MAX_CALL_SECONDS } from "../contract/providers.ts";
import { NoReplyError, ProviderError } from "./errors.ts";
import type { HttpConnection, JsonObject } from "./types.ts";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** Returns the unread response. Throws `ProviderError` for an error status, and `NoReplyError` if there is none. */
type Post = (path: string, body: JsonObject, signal: AbortSignal) => Promise<Response>;

/** A client holds no socket or promise, so requests can share it. */
const clients = new LRUCache<string, { post: Post; fetch: Fetch | undefined }>({ max: 32 });

const encoded = new WeakMap<JsonObject, Uint8Array>();

/** Serializes a request body. Cached, because a body is first measured for its hold and then sent. */
export function serializeBody(body: JsonObject): Uint8Array {
  const bytes = encoded.get(body) ?? new TextEncoder().encode(JSON.stringify(body));
  encoded.set(body, bytes);
  return bytes;
}

export async function getClient(connection: HttpConnection, fetch: Fetch | undefined): Promise<Post> {
  const key = JSON.stringify([connection.protocol, connection.baseUrl, connection.apiKey, connection.headers]);
  const cached = clients.get(key);
  if (cached && cached.fetch === fetch) return cached.post;

  // Each SDK is loaded on first use: they are large, and a Worker has one second to start.
  const post = await (connection.protocol === "anthropic" ? anthropicClient : openAiClient)(connection, fetch);
  clients.set(key, { post, fetch });
  return post;
}

/** Sets every option explicitly, so that neither SDK reads the environment or the disk. */
function sharedOptions({ apiKey, headers }: HttpConnection, fetch: Fetch | undefined) {
  return {
    // The SDKs require a key. For a keyless server, the header is removed below.
    apiKey: apiKey || "unused",
    defaultHeaders: { "content-type": "application/json", ...(!apiKey && { authorization: null }), ...headers },
    // Each attempt needs a hold of its own.
    maxRetries: 0,
    // The watchdog enforces timeouts. The SDKs' default would give a local model only ten minutes to start.
    timeout: MAX_CALL_SECONDS * 1000,
    // Following a redirect would send the key and the prompt to a host that nobody configured.
    fetchOptions: { redirect: "manual" },
    logLevel: "off",
    fetch,
  } as const;
}

async function anthropicClient(connection: HttpConnection, fetch: Fetch | undefined): Promise<Post> {
  const { APIError, BaseAnthropic } = await import("./anthropic/sdk.ts");
  const client = new BaseAnthropic({
    ...sharedOptions(connection, fetch),
    baseURL: connection.baseUrl.replace(/\/v1\/?$/, ""),
    streamIdleTimeout: null,
    webhookKey: null,
    openTelemetry: false,
  });
  return (path, body, signal) =>
    client
      .post(path, { body: serializeBody(body), signal })
      .asResponse()
      .catch((error: unknown) => rethrow(error, error instanceof APIError ? error : undefined));
}

async function openAiClient(connection: HttpConnection, fetch: Fetch | undefined): Promise<Post> {
  const { OpenAI } = await import("openai");
  class Client extends OpenAI {
    /** The SDK keeps only a body's `error` field, which the errors of Gemini, vLLM and Mistral do not have. */
    protected override makeStatusError(status: number, body: object, message: string | undefined, headers: Headers) {
      return super.makeStatusError(status, { error: body }, message, headers);
    }
  }
  const client = new Client({
    ...sharedOptions(connection, fetch),
    baseURL: connection.baseUrl,
    adminAPIKey: null,
    organization: null,
    project: null,
    webhookSecret: null,
  });
  return (path, body, signal) =>
    client
      .post(path, { body: serializeBody(body), signal })
      .asResponse()
      .catch((error: unknown) => rethrow(error, error instanceof OpenAI.APIError ? error : undefined));
}

function rethrow(
  error: unknown,
  reply?: { status?: number; headers?: Headers; error: unknown; message: string },
): never {
  if (reply?.status === undefined) throw new NoReplyError("no response was received", { cause: error });
  throw new ProviderError({ status: reply.status, headers: reply.headers, body: reply.error ?? reply.message });
}
