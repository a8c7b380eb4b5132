import type { FeedEvent } from "../contract/feed.ts";
import type { Run } from "../contract/runs.ts";
import { type Api, type ClientOptions } from "./api.ts";
import { type AttachedEvent } from "./attach.ts";
import { type RunSource, type WatchOptions } from "./follow.ts";
import { type LiveOptions } from "./live.ts";
import { type SessionHandle } from "./session.ts";
import { type Talk } from "./talk.ts";
import { type ServeOptions, type Serving, type Tool } from "./tools.ts";
export interface AgentHandle extends Talk {
    readonly name: string;
    session(name: string): SessionHandle;
    /** The events of the runs that are under way and of every later one, whatever started them, deltas included. */
    attach(options?: LiveOptions): AsyncGenerator<AttachedEvent>;
}
export interface Client extends Api {
    /** Makes no request. */
    agent(name: string): AgentHandle;
    /** Any run once it has ended, whatever its status. */
    follow(run: RunSource, options?: WatchOptions): Promise<Run>;
    /** Every agent's events but the deltas, cut short and best effort. */
    feed(options?: LiveOptions): AsyncGenerator<FeedEvent>;
    /** Offers functions as the tools of a runner. Settles once they are on offer, and connects again whenever it has to. */
    serve(runner: string, tools: Record<string, Tool>, options?: ServeOptions): Promise<Serving>;
}
export declare function createClient(options: ClientOptions): Client;
