import type { FeedEvent } from "../../contract/feed.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { channel } from "./channel.ts";
import { type FeedOptions, type FeedStatus, followFeed } from "./feed.ts";

/** The feed is best effort, so a reader that is this far behind misses events, and memory stays bounded. */
const MAX_BACKLOG = 10_000;

export interface LiveOptions {
  /** Ends the loop quietly, and cancels nothing. */
  signal?: AbortSignal;
  onStatus?(status: FeedStatus): void;
}

export function readFeed(api: Api, token: string, { signal, onStatus }: LiveOptions): AsyncGenerator<FeedEvent> {
  return channel(async ({ send, backlog, fail, signal }) => {
    // A WebSocket does not say why it was refused. This route needs the same scope, and does.
    await api.request("GET /v1/runs", { query: { limit: 1 }, signal });
    const onEvent = (event: FeedEvent) => backlog() < MAX_BACKLOG && send(event);
    listen({ url: api.url, token, onEvent, onStatus }, signal, fail);
  }, signal);
}

/** Follows the feed until the signal is aborted. */
export function listen(options: FeedOptions, signal: AbortSignal, fail: (error: ApiError) => void): void {
  signal.throwIfAborted();
  function onStatus(status: FeedStatus): void {
    options.onStatus?.(status);
    if (status !== "revoked") return;
    fail(new ApiError({ status: 401, code: "unauthorized", message: "This token has been revoked." }));
  }
  const stop = followFeed({ ...options, onStatus });
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
}
