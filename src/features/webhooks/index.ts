import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { listWebhooks } from "./list.ts";
import { webhookMethods } from "./receive.ts";

export const webhooks: Feature = {
  keys,
  routes: () => import("./routes.ts"),
  agentRoutes: { "GET /v1/agents/{agent}/webhooks": (host, { query }) => listWebhooks(host, query) },
  methods: [webhookMethods],
  attach: () => ({ triggers: { webhook: { alertsIfSkipped: true, destinations: (spec) => spec.webhooks } } }),
};
