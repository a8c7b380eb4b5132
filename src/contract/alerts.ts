import { z } from "zod";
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
  "outbox.parked",
  "agent.unresponsive",
]);
export type AlertType = z.infer<typeof AlertType>;

export const Alert = z
  .object({
    id: z.string(),
    type: AlertType,
    agent: z.string().nullable().describe("Null for the fleet"),
    run_id: z.string().nullable(),
    message: z.string(),
    data: z.record(z.string(), z.unknown()),
    created_at: Time,
  })
  .meta({ id: "Alert" });
export type Alert = z.infer<typeof Alert>;

/** An alert as it is raised. Its id names the occasion, so raising it twice gives one alert. */
export type NewAlert = Omit<Alert, "created_at">;

export const AlertFilter = PageQuery.extend({ agent: AgentName.optional(), type: AlertType.optional() });
export type AlertFilter = z.infer<typeof AlertFilter>;

export const alertEndpoints = {
  "GET /v1/alerts": { summary: "List alerts", scopes: ["read"], query: AlertFilter, reply: pageOf(Alert) },
} as const satisfies Endpoints;
