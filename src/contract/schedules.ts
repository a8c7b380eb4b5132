import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Deleted, PageQuery, Paused, pageOf, Time } from "./fields.ts";
import { Run, RunStatus, WaitSeconds } from "./runs.ts";

const MAX_PREVIEW = 500;

export const ScheduleHealth = z.enum(["unknown", "ok", "failing", "missed"]);
export type ScheduleHealth = z.infer<typeof ScheduleHealth>;

export const Schedule = z
  .object({
    agent: z.string(),
    name: z.string(),
    health: ScheduleHealth.describe("`ok` only if the last run succeeded and no slot has been missed since"),
    problem: z.string().nullable().describe("Why it is failing or missed"),
    next_at: Time.nullable().describe("Null while it is paused, and when no slot is left"),
    paused: z.boolean(),
    cron: z.string().nullable(),
    every: z.string().nullable(),
    at: z.string().nullable(),
    timezone: z.string(),
    last_run_id: z.string().nullable().describe("The last run that ended"),
    last_ended_at: Time.nullable(),
    last_success_at: Time.nullable(),
  })
  .meta({ id: "Schedule" });
export type Schedule = z.infer<typeof Schedule>;

export const ScheduleFilter = PageQuery.extend({
  agent: AgentName.optional(),
  health: z
    .enum([...ScheduleHealth.options, "unhealthy"])
    .optional()
    .describe("`unhealthy` is `failing` or `missed`"),
});
export type ScheduleFilter = z.infer<typeof ScheduleFilter>;

export const Slot = z
  .object({
    at: Time.describe("When it was due"),
    outcome: z.enum(["started", "caught_up", "manual", "queued", "skipped"]),
    reason: z.string().nullable().describe("Why it was skipped, or what it caught up on"),
    run_id: z.string().nullable(),
    run_status: RunStatus.nullable(),
  })
  .meta({ id: "Slot" });
export type Slot = z.infer<typeof Slot>;

const PreviewQuery = z.strictObject({
  from: z.iso
    .datetime({ offset: true, error: "write a time such as 2030-01-31T09:00:00Z, and a + in it as %2B" })
    .or(z.iso.date())
    .optional()
    .describe("Slots after this time; by default, now"),
  count: z.coerce.number().int().min(1).max(MAX_PREVIEW).default(10),
});

export const Timer = z
  .object({
    id: z.string(),
    at: Time,
    input: z.string(),
    session: z.string().nullable(),
    set_by_run_id: z.string(),
  })
  .meta({ id: "Timer" });
export type Timer = z.infer<typeof Timer>;

export const scheduleEndpoints = {
  "GET /v1/schedules": {
    summary: "List the schedules of all agents, by agent and name, from the ledger",
    scopes: ["read"],
    query: ScheduleFilter,
    reply: pageOf(Schedule),
  },
  "GET /v1/agents/{agent}/schedules": {
    summary: "List an agent's schedules, by name",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Schedule),
  },
  "GET /v1/agents/{agent}/schedules/{name}/preview": {
    summary: "List when a schedule will fire, earliest first",
    scopes: ["read"],
    query: PreviewQuery,
    reply: z.object({ items: z.array(Time) }),
  },
  "GET /v1/agents/{agent}/schedules/{name}/slots": {
    summary: "List a schedule's recent slots, with their outcomes",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Slot),
  },
  "POST /v1/agents/{agent}/schedules/{name}/run": {
    summary: "Fire a schedule now, even if it is paused",
    scopes: ["run"],
    body: z.strictObject({ wait_s: WaitSeconds.default(60) }),
    reply: Run,
    statuses: [200, 202],
  },
  "POST /v1/agents/{agent}/schedules/{name}/pause": {
    summary: "Pause a schedule; its slots are skipped until it is resumed",
    scopes: ["write"],
    reply: Paused,
  },
  "POST /v1/agents/{agent}/schedules/{name}/resume": {
    summary: "Resume a schedule from its next slot",
    scopes: ["write"],
    reply: Paused,
  },
  "GET /v1/agents/{agent}/timers": {
    summary: "List the timers that an agent has set for itself, earliest first",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Timer),
  },
  "DELETE /v1/agents/{agent}/timers/{id}": { summary: "Cancel a timer", scopes: ["run"], reply: Deleted },
} as const satisfies Endpoints;
