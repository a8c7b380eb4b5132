import type { Api } from "./api.ts";
import { isApiError } from "./api-error.ts";
import { isTransient, pause } from "./retry.ts";
import { type LocalTool, serveConnection } from "./runner-connection.ts";
import { resolveRoute } from "./target.ts";

export type { LocalCall, LocalTool } from "./runner-connection.ts";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 15_000;
/** The network may silently drop a ticket request. */
const TICKET_TIMEOUT_MS = 30_000;

export type RunnerEvent = { type: "connected" } | { type: "away"; reason: string };

export interface RunnerOptions {
  client: Api;
  /** The same URL as the client's. */
  url: string;
  name: string;
  tools: LocalTool[];
  heartbeatS?: number;
  /** Aborts the calls in progress, and disconnects. */
  signal: AbortSignal;
  onEvent?(event: RunnerEvent): void;
}

/**
 * Serves tools as a runner until the signal is aborted, and reconnects automatically. Throws an `ApiError` only for an
 * error that retrying cannot fix, such as a revoked token.
 */
export async function serveTools(options: RunnerOptions): Promise<void> {
  const { signal, onEvent } = options;
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const startedAt = Date.now();
    const reason = await connectOnce(options);
    if (signal.aborted) return;
    onEvent?.({ type: "away", reason });
    if (Date.now() - startedAt > MAX_RETRY_MS) retryMs = FIRST_RETRY_MS;
    // Jitter keeps the runners that a deploy disconnected from all reconnecting at once.
    await pause(retryMs * (0.5 + Math.random() / 2), signal).catch(() => {});
    retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
  }
}

/** Returns the reason why the connection closed or failed to open. */
async function connectOnce({ client, url, name, tools, heartbeatS, signal, onEvent }: RunnerOptions): Promise<string> {
  const params = { runner: name };
  const timeout = AbortSignal.timeout(TICKET_TIMEOUT_MS);
  try {
    const ticket = await client.request("POST /v1/runners/{runner}/tickets", {
      params,
      body: { tools: tools.map(({ run: _, ...offered }) => offered), heartbeat_s: heartbeatS },
      signal: AbortSignal.any([signal, timeout]),
    });
    const { path } = resolveRoute("GET /v1/runners/{runner}/connection", { params });
    const address = url.replace(/^http/i, "ws").replace(/\/+$/, "") + path;
    return await serveConnection({ address, ticket, tools, signal, onOpen: () => onEvent?.({ type: "connected" }) });
  } catch (error) {
    // The name may still be held by this runner's previous connection, which has not timed out yet.
    if (isApiError(error, "conflict") || isTransient(error)) return error.message;
    if (signal.aborted || error === timeout.reason) return `No response from ${url}.`;
    throw error;
  }
}
