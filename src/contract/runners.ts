import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Deleted, PageQuery, pageOf, Time } from "./fields.ts";
import { KIB, MIB } from "./limits.ts";

export const RUNNER_LIMITS = {
  runners: 200,
  tools: 128,
  descriptionChars: 4000,
  schemaDepth: 32,
  offerBytes: 512 * KIB,
  /** At two bytes per character, the output fits the 32 MiB limit of an RPC call. */
  outputChars: 10 * MIB,
} as const;

/** The subprotocol of a runner's WebSocket. The ticket is offered beside it, as `ticket.TICKET`. */
export const RUNNER_PROTOCOL = "holdfast.runner.v1";

export const RunnerName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, "a runner's name is 1 to 32 of a-z, 0-9 and -, and starts with a letter");

export const RunnerToolName = z
  .string()
  .regex(/^[a-zA-Z0-9][\w.-]{0,127}$/, "a tool's name is 1 to 128 letters, digits, -, _ and dots");

/** How a tool reaches its target, from the most dependable way to the least. */
export const Tier = z.enum(["api", "command_line", "browser", "screen"]);
export type Tier = z.infer<typeof Tier>;

const nestsWithin = (value: unknown, depth: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (depth > 0 && Object.values(value).every((inner) => nestsWithin(inner, depth - 1)));

/** Has no risk class, because a runner does not get to choose it. */
export const OfferedTool = z.strictObject({
  name: RunnerToolName,
  description: z.string().max(RUNNER_LIMITS.descriptionChars),
  input_schema: z
    .record(z.string(), z.unknown())
    .refine(({ type }) => type === "object", "a tool's input is an object; write `type: object`")
    .refine((schema) => nestsWithin(schema, RUNNER_LIMITS.schemaDepth), "is nested too deeply; flatten it"),
  tier: Tier.default("api"),
  fingerprint: z.string().max(200).optional().describe("Identifies what the tool runs; approvals are bound to it"),
});
export type OfferedTool = z.infer<typeof OfferedTool>;

export const HeartbeatSeconds = z.int().min(1).max(60).default(15);

export const Offer = z.strictObject({
  tools: z
    .array(OfferedTool)
    .max(RUNNER_LIMITS.tools)
    .refine(
      (tools) => new Set(tools.map(({ name }) => name)).size === tools.length,
      "two tools have the same name; rename one",
    ),
  heartbeat_s: HeartbeatSeconds.describe("How often the runner sends `ping`"),
});
export type Offer = z.infer<typeof Offer>;

export const Ticket = z.object({
  ticket: z.string().describe("Valid for one connection, within a minute"),
  heartbeat_s: z.int(),
  max_output_chars: z.int(),
});
export type Ticket = z.infer<typeof Ticket>;

export const Runner = z
  .object({
    name: z.string(),
    connected: z.boolean(),
    since: Time.describe("When it connected, or when it was found to be offline"),
    connected_by: z.string().describe("Its token, as in the audit log"),
    agents: z.array(z.string()).nullable().describe("The agents that its token is restricted to"),
    used_by: z.array(z.string()).describe("The agents whose runs have been offered its tools"),
    tools: z.array(OfferedTool.pick({ name: true, description: true }).extend({ tier: Tier })),
  })
  .meta({ id: "Runner" });
export type Runner = z.infer<typeof Runner>;

export interface RunnerCall {
  id: string;
  agent: string;
  run_id: string;
  /** Stays the same when the call is run again. */
  key: string;
  tool: string;
  input: Record<string, unknown>;
}

/** What Holdfast sends a runner, besides the plain text `pong`. */
export type ToRunner =
  ({ type: "call" } & RunnerCall) | { type: "cancel"; id: string } | { type: "drop"; reason: string };

/** `invalid`: the input was refused, and nothing ran. `unknown`: the work was cut off. */
const CallStatus = z.enum(["ok", "error", "invalid", "unknown"]);
export interface CallResult {
  status: z.infer<typeof CallStatus>;
  output: string;
}

/** What a runner sends, besides the plain text `ping`: a call's output in pieces, and then its end. */
export const FromRunner = z.discriminatedUnion("type", [
  z.object({ type: z.literal("output"), id: z.string(), text: z.string() }),
  z.object({ type: z.literal("end"), id: z.string(), status: CallStatus }),
]);
export type FromRunner = z.infer<typeof FromRunner>;

export const runnerEndpoints = {
  "GET /v1/runners": {
    summary: "List the runners that have ever connected, with their tools",
    scopes: ["read"],
    query: PageQuery.extend({ agent: AgentName.optional().describe("Only runners that this agent has used") }),
    reply: pageOf(Runner),
  },
  "POST /v1/runners/{runner}/tickets": {
    summary: "Offer tools as a runner, and get the ticket for its connection",
    scopes: ["runner"],
    body: Offer,
    maxBodyBytes: RUNNER_LIMITS.offerBytes,
    reply: Ticket,
    statuses: [201],
  },
  "GET /v1/runners/{runner}/connection": {
    summary: `Open a runner's WebSocket, with the subprotocols ${RUNNER_PROTOCOL} and ticket.TICKET`,
    scopes: "open",
  },
  "DELETE /v1/runners/{runner}": {
    summary: "Delete an offline runner, which frees its name",
    scopes: ["admin"],
    reply: Deleted,
  },
} as const satisfies Endpoints;
