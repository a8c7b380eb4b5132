import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, PageQuery, pageOf, Time } from "./fields.ts";

export const AlertType = z.enum([
  "budget.warning",
  "budget.exceeded",
  "budget.breached",
  "run.failed",
  "run.escalated",
  "approval.requested",
  "schedule.missed",
  "chain.stopped",
  "delivery.failed",
  "outbox.parked",
  "agent.unresponsive",
]);
export type AlertType = z.infer<typeof AlertType>;

export const MessageFormat = z.enum(["standard", "slack", "telegram", "text"]);
export type MessageFormat = z.infer<typeof MessageFormat>;

/** The delivery status of an alert's latest message at one destination. */
export const AlertDelivery = z
  .object({
    source: z.enum(["agent", "fleet"]).describe("Whether the destination is in the agent's `alerts` or the fleet's"),
    destination: z.string().describe("Its host, or the secret that holds its URL; never the full URL"),
    format: MessageFormat,
    status: z.enum(["pending", "retrying", "delivered", "failed"]),
    attempts: z.int(),
    answer: z.string().nullable().describe("The destination's last response, or why the request could not be sent"),
    next_attempt_at: Time.nullable(),
  })
  .meta({ id: "AlertDelivery" });
export type AlertDelivery = z.infer<typeof AlertDelivery>;

export const Alert = z
  .object({
    id: z.string(),
    type: AlertType,
    agent: z.string().nullable().describe("Null for the fleet"),
    run_id: z.string().nullable(),
    message: z.string(),
    data: z.record(z.string(), z.unknown()),
    count: z.int().describe("How many times the problem has occurred; the other fields describe the first occurrence"),
    deliveries: z.array(AlertDelivery),
    needs_attention: z
      .boolean()
      .describe("Not snoozed, not acknowledged since it last happened, and not about a closed approval"),
    acknowledged_by: z.string().nullable(),
    acknowledged_at: Time.nullable(),
    snoozed_until: Time.nullable(),
    created_at: Time,
    last_at: Time,
  })
  .meta({ id: "Alert" });
export type Alert = z.infer<typeof Alert>;

/** A new alert. Its id identifies the occurrence, so raising it twice creates one alert. */
export type NewAlert = Pick<Alert, "id" | "type" | "agent" | "run_id" | "message" | "data">;

export const AlertFilter = PageQuery.extend({
  agent: AgentName.optional(),
  type: AlertType.optional(),
  needs_attention: z.enum(["true", "false"]).optional(),
});
export type AlertFilter = z.infer<typeof AlertFilter>;

const MAX_SNOOZE_S = 30 * 86_400;

export const AlertTest = z.object({
  items: z.array(
    AlertDelivery.pick({ source: true, destination: true, format: true }).extend({
      ok: z.boolean(),
      answer: z.string(),
    }),
  ),
});
export type AlertTest = z.infer<typeof AlertTest>;

export const alertEndpoints = {
  "GET /v1/alerts": { summary: "List alerts", scopes: ["read"], query: AlertFilter, reply: pageOf(Alert) },
  "POST /v1/alerts/test": {
    summary: "Send a test message to the fleet's destinations and an agent's, and report each response",
    scopes: ["write"],
    body: z.strictObject({ agent: AgentName.optional() }),
    reply: AlertTest,
  },
  "POST /v1/alerts/{id}/acknowledge": {
    summary: "Mark an alert as seen, until its problem happens again",
    scopes: ["write", "approve"],
    reply: Alert,
  },
  "POST /v1/alerts/{id}/snooze": {
    summary: "Silence an alert and the repeats of its problem for a time",
    scopes: ["write", "approve"],
    body: z.strictObject({
      duration_s: z.int().min(0).max(MAX_SNOOZE_S, "a snooze lasts at most 30 days").describe("Zero ends a snooze"),
    }),
    reply: Alert,
  },
} as const satisfies Endpoints;
