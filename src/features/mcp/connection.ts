import {
  type CallToolResult,
  Client,
  type FetchLike,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";
import { MAX_REPLY_BYTES } from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { textOfResult } from "./content.ts";
import type { ListedTool } from "./listing.ts";
import { listTools, type ServedTools } from "./served-tools.ts";

const CLOSE_TIMEOUT_MS = 5000;
const PING_TIMEOUT_MS = 5000;

/** One session with a server. Between calls it holds no socket, so a run that waits costs nothing. */
export class Connection {
  readonly #client = new Client(
    { name: "holdfast", version: manifest.version },
    { versionNegotiation: { mode: "auto" } },
  );
  readonly #transport: StreamableHTTPClientTransport;
  /** Aborts calls when a reply breaks off. The client only reports that, and would wait until its timeout. */
  #broken = new AbortController();
  /** The server has forgotten the session, so the next call needs a new one. */
  isLost = false;

  constructor({ url, headers }: { url: URL; headers: Headers }, fetch: typeof globalThis.fetch) {
    const options = { requestInit: { headers }, redirectPolicy: "same-origin", fetch: this.#bounded(fetch) } as const;
    this.#transport = new StreamableHTTPClientTransport(url, options);
  }

  async open(signal: AbortSignal): Promise<void> {
    await this.#client.connect(this.#transport, { signal });
  }

  list(signal: AbortSignal): Promise<ServedTools> {
    return listTools(this.#client, { signal: AbortSignal.any([signal, this.#broken.signal]) });
  }

  /**
   * Returns null if the server has lost the session, and so ran nothing. Throws a `HoldfastError` if the server
   * reported a failure, and any other error if the outcome is unknown.
   */
  async call(
    { name, inputSchema }: ListedTool,
    input: JsonObject,
    { signal, timeoutS }: { signal: AbortSignal; timeoutS: number },
  ): Promise<string | null> {
    let result: CallToolResult;
    try {
      result = await this.#client.callTool(
        { name, arguments: input },
        {
          signal: AbortSignal.any([signal, this.#broken.signal]),
          timeout: timeoutS * 1000,
          toolDefinition: { name, inputSchema: { ...inputSchema, type: "object" } },
        },
      );
    } catch (error) {
      if (error instanceof SdkHttpError && (await this.#isSessionLost(error, signal))) {
        this.isLost = true;
        // Any other 400 may be the tool's own failure, after which the server dropped the session.
        if (error.status === 404 || /session|initiali[sz]/i.test(error.message)) return null;
      }
      throw toToolError(error) ?? new Error(`The server gave no answer: ${messageOf(error)}.`);
    }
    if (result.isError) throw new HoldfastError("tool_failed", textOfResult(result));
    return textOfResult(result);
  }

  /** Never rejects. */
  async close(): Promise<void> {
    const timer = setTimeout(() => void this.#transport.close(), CLOSE_TIMEOUT_MS);
    await this.#transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await this.#transport.close().catch(() => {});
  }

  /** The protocol answers an unknown session with 404. Many servers answer 400, and then refuse a ping too. */
  async #isSessionLost({ status }: SdkHttpError, signal: AbortSignal): Promise<boolean> {
    if (!this.#transport.sessionId) return false;
    if (status !== 400) return status === 404;
    return this.#client.ping({ signal, timeout: PING_TIMEOUT_MS }).then(
      () => false,
      (error: unknown) => error instanceof SdkHttpError && error.status === 400,
    );
  }

  #bounded(fetch: typeof globalThis.fetch): FetchLike {
    return async (url, init) => {
      // A stream for server-initiated messages would keep the agent awake. A 405 says that there is none.
      if (init?.method === "GET" && !new Headers(init.headers).has("last-event-id"))
        return new Response(null, { status: 405 });
      const response = await fetch(url, init);
      if (!response.body) return response;

      let size = 0;
      const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, stream) {
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) throw new Error(`Its reply is larger than ${MAX_REPLY_BYTES / MIB} MiB`);
          stream.enqueue(chunk);
        },
      });
      response.body.pipeTo(writable).catch((error: unknown) => {
        if (init?.signal?.aborted || !response.ok) return;
        this.#broken.abort(error);
        this.#broken = new AbortController();
      });
      return new Response(readable, response);
    };
  }
}

function toToolError(error: unknown): HoldfastError | undefined {
  // An internal error, like a 500, does not say how far the call got.
  if (error instanceof ProtocolError && error.code !== ProtocolErrorCode.InternalError) {
    const code = error.code === ProtocolErrorCode.InvalidParams ? "invalid_tool_input" : "tool_failed";
    return new HoldfastError(code, error.message);
  }
  if (error instanceof SdkHttpError && error.status < 500)
    return new HoldfastError("tool_failed", `The server answered ${error.status}. ${error.message}`);
  return undefined;
}
