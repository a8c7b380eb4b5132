import { useEffect } from "react";
import type { FeedEvent } from "../../../src/contract/feed.ts";
import { type FeedStatus, followFeed } from "../../../src/sdk/client/feed.ts";
import { now } from "./clock.ts";
import { signOut } from "./credentials.ts";
import { refreshSoon } from "./query-client.ts";
import { useCan, useSession } from "./session.ts";
import { createStore } from "./store.ts";

export const FEED_LENGTH = 200;

export type HeardEvent = FeedEvent & { heardAt: number; serial: number };

/** Null where there is no feed: in the preview, and for a token that may not read. */
export const feedStatus = createStore<FeedStatus | null>(null);
/** Since this tab was opened, newest first. */
export const feedEvents = createStore<HeardEvent[]>([]);

let heard = 0;

/** Keeps one WebSocket open for the whole app, and refreshes the page whenever it says something. */
export function useFeed(): void {
  const { url, token } = useSession();
  const mayRead = useCan("read");

  useEffect(() => {
    if (token === null || !mayRead) return;
    const stop = followFeed({
      url,
      token,
      onEvent(event) {
        feedEvents.set([{ ...event, heardAt: now(), serial: heard++ }, ...feedEvents.get().slice(0, FEED_LENGTH - 1)]);
        refreshSoon();
      },
      onStatus(status) {
        if (status === "revoked") signOut("This token has been revoked.");
        if (status === "live" && feedStatus.get() === "offline") refreshSoon();
        feedStatus.set(status);
      },
    });
    return () => {
      stop();
      feedStatus.set(null);
      feedEvents.set([]);
    };
  }, [url, token, mayRead]);
}
