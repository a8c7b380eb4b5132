import type { FeedEvent, FeedFilter } from "../contract/feed.ts";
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
export declare function followFeed({ url, token, filter, onEvent, onStatus }: FeedOptions): () => void;
