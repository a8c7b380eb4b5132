import type { RunEvent } from "../../contract/events.ts";
import type { Page } from "../../contract/fields.ts";
import type { Route } from "../../contract/routes.ts";
import { readApiError, unexpectedReply, unreachable } from "./api-error.ts";
import { type FollowOptions, followEvents } from "./events.ts";
import { paginate } from "./pages.ts";
import { RETRY_DELAYS_MS } from "./retry.ts";
import { resolveRoute } from "./target.ts";
import type { Item, JsonRoute, ListRoute, Reply, RequestArguments, RequestParts } from "./types.ts";

export interface ClientOptions {
  url: string;
  token: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The delay before each retry of starting, following or cancelling a run, or of deciding an approval. */
  retryDelaysMs?: readonly number[];
}

/** Every method throws an `ApiError` if the request fails, or the signal's reason if it is aborted. */
export interface Api {
  readonly url: string;
  readonly retryDelaysMs: readonly number[];
  /** Returns the parsed JSON response. */
  request<R extends JsonRoute>(route: R, ...options: RequestArguments<R>): Promise<Reply<R>>;
  /** Returns the response with its body unread, for binary and CSV routes. */
  raw<R extends Route>(route: R, ...options: RequestArguments<R>): Promise<Response>;
  /** Parses a response from `raw` the way `request` does. Use it when you also need the headers. */
  json<Result>(response: Response, signal?: AbortSignal): Promise<Result>;
  /** Returns the first page of a list, or the page that a `next_cursor` points to. */
  page<R extends ListRoute>(
    route: R,
    cursor: string | undefined,
    ...options: RequestArguments<R>
  ): Promise<Page<Item<R>>>;
  /** Iterates over a list, fetching each page on demand. */
  items<R extends ListRoute>(route: R, ...options: RequestArguments<R>): AsyncGenerator<Item<R>>;
  /** Yields each event of a run once and in order, up to `run.ended`. Reconnects if the connection drops. */
  events(runId: string, options?: FollowOptions): AsyncGenerator<RunEvent>;
}

export function createApi({ url, token, fetch: send = fetch, retryDelaysMs = RETRY_DELAYS_MS }: ClientOptions): Api {
  const base = url.replace(/\/+$/, "");

  async function catchNetworkError<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      signal?.throwIfAborted();
      throw unreachable(base, error);
    }
  }

  async function raw(route: Route, parts: RequestParts = {}): Promise<Response> {
    const { method, path } = resolveRoute(route, parts);
    const { signal } = parts;
    const body = parts.bytes ? new Uint8Array(parts.bytes) : JSON.stringify(parts.body);
    const headers = new Headers(parts.headers);
    headers.set("authorization", `Bearer ${token}`);
    if (typeof body === "string") headers.set("content-type", "application/json");

    const response = await catchNetworkError(send(base + path, { method, headers, body, signal }), signal);
    if (!response.ok) throw await readApiError(base, response);
    return response;
  }

  // Responses are not validated, which keeps zod out of the client.
  async function json<Result>(response: Response, signal?: AbortSignal): Promise<Result> {
    const text = await catchNetworkError(response.text(), signal);
    try {
      return JSON.parse(text);
    } catch {
      throw unexpectedReply(base, response);
    }
  }

  async function request<Result>(route: Route, parts: RequestParts = {}): Promise<Result> {
    return json(await raw(route, parts), parts.signal);
  }

  function page<Entry>(route: Route, cursor: string | undefined, parts: RequestParts = {}): Promise<Page<Entry>> {
    return request(route, { ...parts, query: { ...parts.query, cursor } });
  }

  async function* items<Entry>(route: Route, parts: RequestParts = {}): AsyncGenerator<Entry> {
    const read = (cursor?: string) => (cursor ? page<Entry>(route, cursor, parts) : request<Page<Entry>>(route, parts));
    for await (const { items } of paginate(read)) yield* items;
  }

  function events(id: string, options: FollowOptions = {}): AsyncGenerator<RunEvent> {
    const connect = (headers: Record<string, string>) =>
      raw("GET /v1/runs/{id}/events", { params: { id }, headers, signal: options.signal });
    return followEvents({ ...options, retryDelaysMs: options.retryDelaysMs ?? retryDelaysMs, url: base, connect });
  }

  return { url: base, retryDelaysMs, request, raw, json, page, items, events };
}
