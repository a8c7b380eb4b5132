import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery, pageOf, Time } from "./fields.ts";
import { MIB } from "./limits.ts";

/** Real events are tens of KiB; a push of hundreds of commits can exceed 1 MiB. */
export const WEBHOOK_BODY_BYTES = 4 * MIB;

export const WebhookScheme = z.enum(["standard", "github", "stripe", "slack"]);
export type WebhookScheme = z.infer<typeof WebhookScheme>;

export const Webhook = z
  .object({
    name: z.string(),
    scheme: WebhookScheme,
    path: z.string().describe("The path that the sender posts to"),
    secret: z.string().describe("The secret's name"),
    ready: z.boolean().describe("Whether that secret is set"),
  })
  .meta({ id: "Webhook" });
export type Webhook = z.infer<typeof Webhook>;

export const Delivery = z
  .object({
    id: z.string(),
    trigger: z.enum(["webhook", "email"]),
    source: z.string().describe("The webhook's name, or the address that the mail claims to be from"),
    outcome: z.enum(["accepted", "duplicate", "ignored", "refused"]),
    reason: z.string().nullable(),
    run_id: z.string().nullable(),
    verified: z.boolean().describe("Whether the sender was authenticated"),
    replayable: z.boolean(),
    replay_of: z.string().nullable(),
    received_at: Time,
  })
  .meta({ id: "Delivery" });
export type Delivery = z.infer<typeof Delivery>;

export const DeliveryDetail = Delivery.extend({
  headers: z.record(z.string(), z.string()),
  body: z.string().nullable().describe("A form is given as JSON. Null unless the delivery is replayable"),
}).meta({ id: "DeliveryDetail" });
export type DeliveryDetail = z.infer<typeof DeliveryDetail>;

export const DeliveryFilter = PageQuery.extend({
  trigger: Delivery.shape.trigger.optional(),
  source: z.string().max(320).optional(),
  outcome: Delivery.shape.outcome.optional(),
});
export type DeliveryFilter = z.infer<typeof DeliveryFilter>;

export const DeliveryReply = z
  .object({
    run_id: z.string().nullable(),
    reason: z.string().optional().describe("Why there is no run"),
    challenge: z.string().optional().describe("Slack's URL verification challenge, echoed back"),
  })
  .meta({ id: "DeliveryReply" });
export type DeliveryReply = z.infer<typeof DeliveryReply>;

export const webhookEndpoints = {
  "POST /hooks/{agent}/{webhook}": {
    summary: "Deliver a signed event to an agent",
    scopes: "open",
    body: z.unknown(),
    rawBody: true,
    maxBodyBytes: WEBHOOK_BODY_BYTES,
    reply: DeliveryReply,
    statuses: [202, 200],
  },
  "GET /v1/agents/{agent}/webhooks": {
    summary: "List an agent's webhooks, by name",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Webhook),
  },
  "GET /v1/agents/{agent}/deliveries": {
    summary: "List recent webhook and email deliveries, with their outcomes",
    scopes: ["read"],
    query: DeliveryFilter,
    reply: pageOf(Delivery),
  },
  "GET /v1/agents/{agent}/deliveries/{id}": {
    summary: "Read a delivery with its body",
    scopes: ["read"],
    reply: DeliveryDetail,
  },
  "POST /v1/agents/{agent}/deliveries/{id}/replay": {
    summary: "Handle a webhook's delivery again, under the agent's current configuration",
    scopes: ["run"],
    reply: DeliveryReply,
    statuses: [202, 200],
  },
} as const satisfies Endpoints;
