import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Dollars, PageQuery, pageOf, Time } from "./fields.ts";
import { Usage } from "./runs.ts";

/** What an agent does when its daily or monthly cap is reached. */
export const CapAction = z.enum(["skip", "wait", "fallback", "alert"]);
export type CapAction = z.infer<typeof CapAction>;

export const Account = z
  .object({
    cap_usd: Dollars.nullable(),
    limit_usd: Dollars.nullable().describe(
      "The hard spending limit: the cap, or its ceiling under `fallback` and `alert`",
    ),
    spent_usd: Dollars,
    held_usd: Dollars,
    resets_at: Time,
  })
  .meta({ id: "Account" });
export type Account = z.infer<typeof Account>;

export const Budget = z.object({ daily: Account, monthly: Account }).meta({ id: "Budget" });
export type Budget = z.infer<typeof Budget>;

const DayOrTime = z.union([z.iso.date(), z.iso.datetime({ offset: true })]).optional();

export const CostQuery = z.strictObject({
  agent: AgentName.optional(),
  from: DayOrTime.describe("A day in the fleet's time zone, or a time"),
  to: DayOrTime.describe("A day, which is included, or a time, which is not"),
  group_by: z.enum(["day", "agent", "model", "trigger"]).default("day"),
  format: z.enum(["json", "csv"]).default("json"),
  limit: PageQuery.shape.limit.unwrap().optional().describe("If omitted, all groups are returned in one page"),
  cursor: PageQuery.shape.cursor,
});
export type CostQuery = z.infer<typeof CostQuery>;

const CostGroup = Usage.extend({
  key: z.string().describe("The day, agent, model or trigger"),
  day: z.string().optional(),
  agent: z.string().optional(),
  model: z.string().optional(),
  trigger: z.string().optional(),
  calls: z.int(),
  cost_usd: Dollars,
  estimated_usd: Dollars.describe("The part of the cost that is an upper bound, for calls that were cut off"),
  cache_saved_usd: Dollars.describe(
    "Compared with the same calls uncached; negative if cache writes cost more than reads saved",
  ),
}).meta({ id: "CostGroup" });

export const Costs = z
  .object({
    total_usd: Dollars,
    estimated_usd: Dollars,
    cache_saved_usd: Dollars,
    month: z.object({ spent_usd: Dollars, forecast_usd: Dollars }).describe("This month; ignores `from` and `to`"),
    items: z.array(CostGroup),
    next_cursor: z.string().nullable(),
  })
  .meta({ id: "Costs" });
export type Costs = z.infer<typeof Costs>;

export const CostCheck = z
  .object({
    agrees: z.boolean(),
    open_holds: z.int().describe("Calls in flight. While there are any, the ledger may lag slightly"),
    items: z.array(
      z.object({
        agent: z.string().nullable().describe("Null for the fleet"),
        period: z.string().describe("Today, or this month"),
        account_usd: Dollars,
        ledger_usd: Dollars,
      }),
    ),
  })
  .meta({ id: "CostCheck" });
export type CostCheck = z.infer<typeof CostCheck>;

export const moneyEndpoints = {
  "GET /v1/budget": { summary: "Read the fleet's accounts", scopes: ["read"], fleetWide: true, reply: Budget },
  "GET /v1/budgets": {
    summary: "List every agent's accounts, by agent name",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Budget.extend({ agent: z.string() })),
  },
  "GET /v1/agents/{agent}/budget": {
    summary: "Read an agent's accounts, including what its delegates spent for it",
    scopes: ["read"],
    reply: Budget,
  },
  "GET /v1/costs": {
    summary: "Sum the ledger's costs, attributing each call to the agent that made it",
    scopes: ["read"],
    query: CostQuery,
    reply: Costs,
    produces: ["text/csv"],
  },
  "GET /v1/costs/check": {
    summary: "Compare today's and this month's accounts with the ledger",
    scopes: ["read"],
    fleetWide: true,
    reply: CostCheck,
  },
} as const satisfies Endpoints;
