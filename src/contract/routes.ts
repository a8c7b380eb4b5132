import { z } from "zod";
import { accessEndpoints } from "./access.ts";
import { agentEndpoints } from "./agents.ts";
import { alertEndpoints } from "./alerts.ts";
import type { Endpoints } from "./endpoint.ts";
import { moneyEndpoints } from "./money.ts";
import { runEndpoints } from "./runs.ts";
import { settingsEndpoints } from "./settings.ts";

/** The whole API. */
export const endpoints = {
  "GET /healthz": { summary: "See whether the Worker is up", scopes: "open", reply: z.object({ ok: z.literal(true) }) },
  ...agentEndpoints,
  ...runEndpoints,
  ...moneyEndpoints,
  ...alertEndpoints,
  ...settingsEndpoints,
  ...accessEndpoints,
} as const satisfies Endpoints;

export type Routes = typeof endpoints;
export type Route = keyof Routes;
