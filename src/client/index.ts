export type { RunEvent } from "../contract/events.ts";
export type { FeedEvent } from "../contract/feed.ts";
export type { Route } from "../contract/routes.ts";
export { ApiError } from "./api-error.ts";
export { type Client, type ClientOptions, createClient } from "./client.ts";
export type { FollowOptions } from "./events.ts";
export { type FeedOptions, type FeedStatus, followFeed } from "./feed.ts";
export { type LocalCall, type LocalTool, type RunnerEvent, type RunnerOptions, serveTools } from "./runner.ts";
export type { Item, Reply, RequestOptions } from "./types.ts";
