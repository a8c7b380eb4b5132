import type { RunEvent } from "../contract/events.ts";
import type { Page } from "../contract/fields.ts";
import type { Route } from "../contract/routes.ts";
import { type FollowOptions } from "./events.ts";
import type { Item, JsonRoute, ListRoute, Reply, RequestArguments } from "./types.ts";
export interface ClientOptions {
    url: string;
    token: string;
    fetch?: (url: string, init: RequestInit) => Promise<Response>;
    /** The pause before each further try to start, follow or cancel a run, or to decide an approval. */
    retryDelaysMs?: readonly number[];
}
/** Every method throws an `ApiError` unless the reply is a success, or the signal's reason once it is aborted. */
export interface Api {
    readonly url: string;
    readonly retryDelaysMs: readonly number[];
    /** The JSON reply of a route. */
    request<R extends JsonRoute>(route: R, ...options: RequestArguments<R>): Promise<Reply<R>>;
    /** The reply unread, for bytes and CSV. */
    raw<R extends Route>(route: R, ...options: RequestArguments<R>): Promise<Response>;
    /** Reads what `raw` gave as `request` would, for a caller who needs the headers too. */
    json<Result>(response: Response, signal?: AbortSignal): Promise<Result>;
    /** One page of a list: the first, or the one that a `next_cursor` names. */
    page<R extends ListRoute>(route: R, cursor: string | undefined, ...options: RequestArguments<R>): Promise<Page<Item<R>>>;
    /** The items of a list, with each page fetched when it is needed. */
    items<R extends ListRoute>(route: R, ...options: RequestArguments<R>): AsyncGenerator<Item<R>>;
    /** Each event of a run once and in order, from the first to `run.ended`, across dropped connections. */
    events(runId: string, options?: FollowOptions): AsyncGenerator<RunEvent>;
}
export declare function createApi({ url, token, fetch: send, retryDelaysMs }: ClientOptions): Api;
