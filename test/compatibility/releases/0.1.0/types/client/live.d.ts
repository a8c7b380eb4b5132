import type { FeedEvent } from "../contract/feed.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { type FeedOptions, type FeedStatus } from "./feed.ts";
export interface LiveOptions {
    /** Ends the loop quietly, and cancels nothing. */
    signal?: AbortSignal;
    onStatus?(status: FeedStatus): void;
}
export declare function readFeed(api: Api, token: string, { signal, onStatus }: LiveOptions): AsyncGenerator<FeedEvent>;
/** Follows the feed until the signal is aborted. */
export declare function listen(options: FeedOptions, signal: AbortSignal, fail: (error: ApiError) => void): void;
