import type { FeedEvent, FeedFilter } from "../../contract/feed.ts";

/** The last delay repeats, so the feed retries forever. */
const RETRY_DELAYS_MS = [250, 1000, 2000, 3000, 5000];
/** A connection that is silent from one ping to the next is treated as dead, for example after a laptop sleeps. */
const HEARTBEAT_MS = 15_000;

/** `offline` lasts until a reconnect succeeds. `revoked` is final. */
export type FeedStatus = "connecting" | "live" | "offline" | "revoked";

export interface FeedOptions {
  url: string;
  token: string;
  /** Each field is a name, or a comma-separated list of names. */
  filter?: FeedFilter;
  onEvent(event: FeedEvent): void;
  onStatus?(status: FeedStatus): void;
}

/** Subscribes to `GET /v1/events`, and returns a function that unsubscribes. Missed events are not replayed. */
export function followFeed({ url, token, filter = {}, onEvent, onStatus }: FeedOptions): () => void {
  const query = new URLSearchParams(Object.entries(filter).filter(([, names]) => names !== undefined));
  const address = `${url.replace(/\/+$/, "").replace(/^http/i, "ws")}/v1/events${query.size > 0 ? `?${query}` : ""}`;
  const bearer = `bearer.${encodeURIComponent(token).replaceAll("(", "%28").replaceAll(")", "%29")}`;
  let failures = 0;
  let stop = () => {};

  function connect(): void {
    const socket = new WebSocket(address, ["holdfast", bearer]);
    let isAlive = false;
    const heartbeat = setInterval(() => {
      if (!isAlive) return retry();
      isAlive = false;
      socket.send("ping");
    }, HEARTBEAT_MS);

    stop = () => {
      clearInterval(heartbeat);
      socket.onopen = socket.onmessage = socket.onclose = null;
      // Closing a socket before it opens is an error, which `ws` throws if there is no listener.
      socket.onerror = () => {};
      socket.close();
    };
    socket.onopen = () => {
      isAlive = true;
      failures = 0;
      onStatus?.("live");
    };
    socket.onmessage = ({ data }) => {
      isAlive = true;
      if (data === "pong") return;
      const message: FeedEvent | { event: "token.revoked" } = JSON.parse(data);
      if (message.event !== "token.revoked") return onEvent(message);
      stop();
      onStatus?.("revoked");
    };
    socket.onerror = socket.onclose = retry;
  }

  function retry(): void {
    stop();
    const timer = setTimeout(connect, RETRY_DELAYS_MS[Math.min(failures++, RETRY_DELAYS_MS.length - 1)]);
    stop = () => clearTimeout(timer);
    onStatus?.("offline");
  }

  onStatus?.("connecting");
  connect();
  return () => stop();
}
