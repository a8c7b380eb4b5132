import type { FeedEvent, FeedFilter } from "../../contract/feed.ts";

/** The last one repeats: the feed never gives up by itself. */
const RETRY_DELAYS_MS = [250, 1000, 2000, 3000, 5000];
/** A connection that has said nothing since the last ping is dead, as after a laptop's sleep. */
const HEARTBEAT_MS = 15_000;

/** `offline` lasts until a try succeeds. `revoked` is final. */
export type FeedStatus = "connecting" | "live" | "offline" | "revoked";

export interface FeedOptions {
  url: string;
  token: string;
  /** Each is one name, or several with commas between them. */
  filter?: FeedFilter;
  onEvent(event: FeedEvent): void;
  onStatus?(status: FeedStatus): void;
}

/** Follows `GET /v1/events` until the result is called. What happens while it is offline is not replayed. */
export function followFeed({ url, token, filter = {}, onEvent, onStatus }: FeedOptions): () => void {
  const query = new URLSearchParams(Object.entries(filter).filter(([, names]) => names !== undefined));
  const address = `${url.replace(/\/+$/, "").replace(/^http/i, "ws")}/v1/events${query.size > 0 ? `?${query}` : ""}`;
  const bearer = `bearer.${encodeURIComponent(token).replaceAll("(", "%28").replaceAll(")", "%29")}`;
  let failures = 0;
  let stop = () => {};

  function connect(): void {
    const socket = new WebSocket(address, ["holdfast", bearer]);
    let hasSpoken = false;
    const heartbeat = setInterval(() => {
      if (!hasSpoken) return retry();
      hasSpoken = false;
      socket.send("ping");
    }, HEARTBEAT_MS);

    stop = () => {
      clearInterval(heartbeat);
      socket.onopen = socket.onmessage = socket.onclose = null;
      // Closing a socket that has not opened is an error, which `ws` throws if nobody listens.
      socket.onerror = () => {};
      socket.close();
    };
    socket.onopen = () => {
      hasSpoken = true;
      failures = 0;
      onStatus?.("live");
    };
    socket.onmessage = ({ data }) => {
      hasSpoken = true;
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
