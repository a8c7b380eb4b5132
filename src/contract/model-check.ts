import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { Dollars, ModelName } from "./fields.ts";

export const ModelCheck = z
  .object({
    name: z.string().describe("provider, price, key, streaming, usage, output_limit, context_window, tools or budget"),
    ok: z.boolean(),
    message: z.string().describe("The result and, if the check failed, what to change"),
  })
  .meta({ id: "ModelCheck" });
export type ModelCheck = z.infer<typeof ModelCheck>;

export const ModelReport = z
  .object({ ok: z.boolean(), checks: z.array(ModelCheck), cost_usd: Dollars })
  .meta({ id: "ModelReport" });
export type ModelReport = z.infer<typeof ModelReport>;

export const modelCheckEndpoints = {
  "POST /v1/models/check": {
    summary: "Test a model with three small, real calls under the fleet's cap. Takes an Idempotency-Key",
    scopes: ["admin"],
    body: z.strictObject({ model: ModelName }),
    reply: ModelReport,
  },
} as const satisfies Endpoints;
