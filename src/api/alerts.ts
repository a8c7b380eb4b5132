import { listAlerts } from "../ledger/lists.ts";
import { ledgerOf } from "../objects/env.ts";
import { type App, route } from "./route.ts";

export function alertRoutes(app: App): void {
  route(app, "GET /v1/alerts", ({ env, query, caller }) => listAlerts(ledgerOf(env), query, caller.agents));
}
