import type { FeedEvent } from "../../contract/feed.ts";
import type { Run } from "../../contract/runs.ts";
import { type Api, type ClientOptions, createApi } from "./api.ts";
import { type AttachedEvent, attach } from "./attach.ts";
import { followRun, type RunSource, type WatchOptions } from "./follow.ts";
import { type LiveOptions, readFeed } from "./live.ts";
import { createSession, type SessionHandle } from "./session.ts";
import { type RetryOptions, retryRun, type StartedRun } from "./start.ts";
import { createTalk, type Talk } from "./talk.ts";
import { isWellFormedToken } from "./token.ts";
import { type ServeOptions, type Serving, serve, type Tool } from "./tools.ts";

export interface AgentHandle extends Talk {
  readonly name: string;
  session(name: string): SessionHandle;
  /** Yields all events, including deltas, of the agent's current and future runs, whatever started them. */
  attach(options?: LiveOptions): AsyncGenerator<AttachedEvent>;
}

export interface Client extends Api {
  /** Returns a handle to an agent, without making a request. */
  agent(name: string): AgentHandle;
  /** Follows a run and returns it when it ends, whatever its status. */
  follow(run: RunSource, options?: WatchOptions): Promise<Run>;
  /** Restarts an ended run with the same input, limits and delivery. Returns the new run as soon as it is stored. */
  retry(runId: string, options?: RetryOptions): Promise<StartedRun>;
  /** Yields the events of all agents, except deltas. Long values are truncated, and delivery is best effort. */
  feed(options?: LiveOptions): AsyncGenerator<FeedEvent>;
  /** Serves functions as a runner's tools. Resolves once connected, and reconnects automatically. */
  serve(runner: string, tools: Record<string, Tool>, options?: ServeOptions): Promise<Serving>;
}

/** Trims the newline or BOM of values read from a file. Rejects a bad `url`, which would be retried for a minute. */
function normalizeOptions(config: ClientOptions): ClientOptions {
  if (typeof config.url !== "string" || !config.token?.trim()) {
    throw new TypeError("The `url` and `token` options are required.");
  }
  const url = config.url.trim();
  const token = config.token.trim();
  const mayBeRelative = config.fetch !== undefined || "location" in globalThis;
  if (!mayBeRelative && !/^https?:\/\//i.test(url)) throw new TypeError("`url` must begin with http:// or https://.");
  if (!isWellFormedToken(token)) throw new TypeError("`token` has invalid characters.");
  return { ...config, url, token };
}

export function createClient(options: ClientOptions): Client {
  const config = normalizeOptions(options);
  const api = createApi(config);
  return {
    ...api,
    agent: (name) => ({
      ...createTalk(api, name),
      name,
      session: (session) => createSession(api, name, session),
      attach: (options = {}) => attach(api, config.token, name, options),
    }),
    follow: (run, options = {}) => followRun(api, run, options),
    retry: (runId, options = {}) => retryRun(api, runId, options),
    feed: (options = {}) => readFeed(api, config.token, options),
    serve: (runner, tools, options = {}) => serve(api, runner, tools, options),
  };
}
