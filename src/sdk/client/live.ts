import type { FeedEvent } from "../../contract/feed.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { channel } from "./channel.ts";
import { type FeedOptions, type FeedStatus, followFeed } from "./feed.ts";

/** A reader that falls this far behind misses events, which bounds memory. The feed is best effort anyway. */
const MAX_BACKLOG = 10_000;

export interface LiveOptions {
  /** Ends the loop without an error. Does not cancel any run. */
  signal?: AbortSignal;
  onStatus?(status: FeedStatus): void;
}

export function readFeed(api: Api, token: string, { signal, onStatus }: LiveOptions): AsyncGenerator<FeedEvent> {
  return channel(async ({ send, backlog, fail, signal }) => {
    // A WebSocket does not report why it was rejected, so check the token on a route that needs the same scope.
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
