import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import type { RunEvent } from "./events.ts";
import type { TeamEvent } from "./teams.ts";

type StepEvent = Exclude<RunEvent, { event: "text.delta" | "thinking.delta" }>;

/** One message of the feed: a run's or a team's event, with its long texts and lists truncated. */
export type FeedEvent =
  (StepEvent & { agent: string; run_id: string; team?: string; channel?: string }) | (TeamEvent & { team: string });

const NameList = z
  .string()
  .max(400)
  .regex(/^[a-z0-9._-]+(,[a-z0-9._-]+)*$/, "write one name, or several with commas between them")
  .optional();

export const FeedFilter = z.strictObject({ kind: NameList, team: NameList, agent: NameList, channel: NameList });
export type FeedFilter = z.infer<typeof FeedFilter>;

export const feedEndpoints = {
  "GET /v1/events": {
    summary: "Follow all agents' events, except deltas, over a WebSocket (best effort)",
    scopes: ["read"],
    query: FeedFilter,
  },
} as const satisfies Endpoints;
