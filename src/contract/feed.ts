import type { Endpoints } from "./endpoint.ts";
import type { RunEvent } from "./events.ts";

type StepEvent = Exclude<RunEvent, { event: "text.delta" | "thinking.delta" }>;

/** One message of the feed: a run's event, with its long texts and lists cut short. */
export type FeedEvent = StepEvent & { agent: string; run_id: string };

export const feedEndpoints = {
  "GET /v1/events": {
    summary: "Follow every agent's events but the deltas over a WebSocket, best effort",
    scopes: ["read"],
  },
} as const satisfies Endpoints;
