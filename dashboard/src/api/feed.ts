import { useEffect } from "react";
import type { FeedEvent } from "../../../src/contract/feed.ts";
import { type FeedStatus, followFeed } from "../../../src/sdk/client/feed.ts";
import { now } from "./clock.ts";
import { signOut } from "./credentials.ts";
import { refreshSoon } from "./query-client.ts";
import { useCan, useSession } from "./session.ts";
import { createStore } from "./store.ts";

export const FEED_LENGTH = 200;

export type ReceivedEvent = FeedEvent & { receivedAt: number; serial: number };

/** Null where there is no feed: in the preview, and for a token that may not read. */
export const feedStatus = createStore<FeedStatus | null>(null);
/** Events received since this tab was opened, newest first. */
export const feedEvents = createStore<ReceivedEvent[]>([]);

let nextSerial = 0;

/** Keeps one WebSocket open for the whole app, and refetches queries on every event. */
export function useFeed(): void {
  const { url, token } = useSession();
  const canRead = useCan("read");

  useEffect(() => {
    if (token === null || !canRead) return;
    const stop = followFeed({
      url,
      token,
      onEvent(event) {
        feedEvents.set([
          { ...event, receivedAt: now(), serial: nextSerial++ },
          ...feedEvents.get().slice(0, FEED_LENGTH - 1),
        ]);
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
  }, [url, token, canRead]);
}
