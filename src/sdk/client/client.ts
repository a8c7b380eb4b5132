import type { FeedEvent } from "../../contract/feed.ts";
import type { Run } from "../../contract/runs.ts";
import { type Api, type ClientOptions, createApi } from "./api.ts";
import { type AttachedEvent, attach } from "./attach.ts";
import { followRun, type RunSource, type WatchOptions } from "./follow.ts";
import { type LiveOptions, readFeed } from "./live.ts";
import { createSession, type SessionHandle } from "./session.ts";
import { type RetryOptions, retryRun, type StartedRun } from "./start.ts";
import { createTalk, type Talk } from "./talk.ts";
import { mayBeToken } from "./token.ts";
import { type ServeOptions, type Serving, serve, type Tool } from "./tools.ts";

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
  /** Starts an ended run again with the same input, limits and delivery, and gives the new run as soon as it is stored. */
  retry(runId: string, options?: RetryOptions): Promise<StartedRun>;
  /** Every agent's events but the deltas, cut short and best effort. */
  feed(options?: LiveOptions): AsyncGenerator<FeedEvent>;
  /** Offers functions as the tools of a runner. Settles once they are on offer, and connects again whenever it has to. */
  serve(runner: string, tools: Record<string, Tool>, options?: ServeOptions): Promise<Serving>;
}

/** Both are often read from a file, with its line end or byte order mark. A bad `url` would be tried for a minute. */
function checked(given: ClientOptions): ClientOptions {
  if (typeof given.url !== "string" || !given.token?.trim()) {
    throw new TypeError("A client needs Holdfast's `url` and a `token`.");
  }
  const url = given.url.trim();
  const token = given.token.trim();
  const mayBeRelative = given.fetch !== undefined || "location" in globalThis;
  if (!mayBeRelative && !/^https?:\/\//i.test(url)) throw new TypeError("`url` must begin with http:// or https://.");
  if (!mayBeToken(token)) throw new TypeError("`token` has characters that no token has.");
  return { ...given, url, token };
}

export function createClient(options: ClientOptions): Client {
  const given = checked(options);
  const api = createApi(given);
  return {
    ...api,
    agent: (name) => ({
      ...createTalk(api, name),
      name,
      session: (session) => createSession(api, name, session),
      attach: (options = {}) => attach(api, given.token, name, options),
    }),
    follow: (run, options = {}) => followRun(api, run, options),
    retry: (runId, options = {}) => retryRun(api, runId, options),
    feed: (options = {}) => readFeed(api, given.token, options),
    serve: (runner, tools, options = {}) => serve(api, runner, tools, options),
  };
}
