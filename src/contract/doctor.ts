import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery } from "./fields.ts";

const FindingStatus = z.enum(["pass", "warn", "fail"]);

export const Finding = z
  .object({
    agent: z.string().nullable().describe("Null for the deployment"),
    check: z.string().describe("The check's name, such as `keys` or `caps`"),
    status: FindingStatus,
    message: z.string(),
    remedy: z.string().nullable().describe("Null for a pass"),
  })
  .meta({ id: "Finding" });
export type Finding = z.infer<typeof Finding>;

export const DoctorReport = z
  .object({
    status: FindingStatus.describe("The worst status in `items`"),
    items: z.array(Finding),
    next_cursor: z.string().nullable().describe("The cursor for the next page of agents"),
  })
  .meta({ id: "DoctorReport" });
export type DoctorReport = z.infer<typeof DoctorReport>;

const Skip = z.enum(["mcp"]).optional().describe("`mcp` skips the checks of MCP servers");

export const doctorEndpoints = {
  "GET /v1/doctor": {
    summary: "Check the deployment and a page of its agents, without calling a model",
    scopes: ["read"],
    fleetWide: true,
    query: PageQuery.extend({ skip: Skip }),
    reply: DoctorReport,
  },
  "GET /v1/agents/{agent}/doctor": {
    summary: "Check that an agent is ready to run, without calling a model",
    scopes: ["read"],
    query: z.strictObject({ skip: Skip }),
    reply: DoctorReport,
  },
} as const satisfies Endpoints;
