import * as z from "zod";
import { AlertDestinations } from "./destinations.ts";
import type { Endpoints } from "./endpoint.ts";
import { Cap, HttpUrl, Paused, TimeZone } from "./fields.ts";
import { AllowedOrigins } from "./origins.ts";
import { ModelProfiles, Providers } from "./providers.ts";
import { Rules } from "./rules.ts";
import { Tracing } from "./tracing.ts";

const Rate = z.number().min(0).max(10_000).describe("Dollars per million tokens");

export const PriceSetting = z.strictObject({
  input: Rate,
  output: Rate,
  cache_read: Rate.optional(),
  cache_write: Rate.optional(),
  context_window: z.int().min(1).optional(),
});
export type PriceSetting = z.infer<typeof PriceSetting>;

const retentionDays = (min: number) => z.int().min(min).max(36_500).nullable().default(null);

export const Retention = z.strictObject({
  // A repeated `Idempotency-Key` replays the stream for seven days.
  events_days: retentionDays(7).describe("Days to keep an ended run's streamed text; null is forever"),
  requests_days: retentionDays(1).describe("Days to keep an ended run's model requests; null is forever"),
});
export type Retention = z.infer<typeof Retention>;

export const Settings = z
  .strictObject({
    // Null deletes a key in a merge patch, so a missing cap means no cap, while a missing budget means the default.
    budget: z
      .strictObject({ daily_usd: Cap.nullable().default(null), monthly_usd: Cap.nullable().default(null) })
      .default({ daily_usd: 25, monthly_usd: null }),
    timezone: TimeZone.default("UTC"),
    public_url: HttpUrl.nullable().default(null),
    paused: z.boolean().default(false).describe("While true, no run starts and no model is called"),
    ask: Rules.describe("Calls that need approval, for every agent"),
    deny: Rules.describe("Calls that no agent may make"),
    alerts: AlertDestinations,
    tracing: Tracing,
    retention: Retention.default({ events_days: null, requests_days: null }),
    allowed_origins: AllowedOrigins,
    providers: Providers,
    profiles: ModelProfiles,
    prices: z.record(z.string().regex(/^[^/\s]+\/\S+$/, "a price's key is PROVIDER/MODEL"), PriceSetting).default({}),
  })
  .meta({ id: "Settings" });
export type Settings = z.infer<typeof Settings>;

export const settingsEndpoints = {
  "GET /v1/settings": { summary: "Read the settings", scopes: ["read"], fleetWide: true, reply: Settings },
  "PATCH /v1/settings": {
    summary: "Update the settings with a JSON merge patch, effective on return. Takes `If-Match`",
    scopes: ["admin"],
    body: z.record(z.string(), z.unknown()),
    reply: Settings,
  },
  "POST /v1/pause": {
    summary: "Pause the fleet: nothing starts, nothing queued is lost",
    scopes: ["admin"],
    reply: Paused,
  },
  "POST /v1/resume": { summary: "Resume the fleet", scopes: ["admin"], reply: Paused },
} as const satisfies Endpoints;
