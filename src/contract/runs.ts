import * as z from "zod";
import { Attachments, MediaType } from "./attachments.ts";
import type { Endpoints } from "./endpoint.ts";
import {
  AgentName,
  Dollars,
  ErrorObject,
  ModelName,
  OutputTokens,
  PageQuery,
  pageOf,
  SessionName,
  Time,
} from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { ReviewDecision, ReviewOptions, RunReview } from "./review.ts";

export const FinalStatus = z.enum(["succeeded", "failed", "skipped", "cancelled", "timed_out", "escalated"]);
export type FinalStatus = z.infer<typeof FinalStatus>;

export const RunStatus = z.enum(["queued", "running", "waiting", ...FinalStatus.options]);
export type RunStatus = z.infer<typeof RunStatus>;

export const Usage = z
  .object({
    input_tokens: z.int().describe("Includes both cache counts"),
    cache_read_tokens: z.int(),
    cache_write_tokens: z.int(),
    output_tokens: z.int(),
  })
  .meta({ id: "Usage" });
export type Usage = z.infer<typeof Usage>;

export const ToolStatus = z.enum(["pending", "ok", "error", "denied", "unknown"]);
export type ToolStatus = z.infer<typeof ToolStatus>;

const ToolCall = z
  .object({ id: z.string(), name: z.string(), input: z.unknown(), status: ToolStatus, output: z.string().nullable() })
  .meta({ id: "ToolCall" });

export const Waiting = z
  .object({
    reason: z.enum([
      "hold",
      "budget",
      "memory",
      "paused",
      "fleet",
      "retry",
      "provider",
      "children",
      "approval",
      "runner",
      "remote",
    ]),
    message: z.string(),
    until: Time.nullable().describe("When the run next checks, unless something wakes it sooner"),
  })
  .meta({ id: "Waiting" });
export type Waiting = z.infer<typeof Waiting>;

export const RunSummary = z
  .object({
    id: z.string(),
    agent: z.string(),
    session: z.string().nullable(),
    parent_run_id: z.string().nullable(),
    trigger: z.string(),
    status: RunStatus,
    input: z.string(),
    output: z.string().nullable().describe("The text of the last model turn"),
    truncated: z.literal(true).optional().describe("In lists, `input` or `output` is truncated. Read the run"),
    error: ErrorObject.nullable(),
    model: z.string(),
    usage: Usage.describe("The usage of this run's own calls"),
    cost_usd: Dollars.describe("Includes descendant runs; may rise until they have settled"),
    cost_estimated: z.boolean(),
    imported: z.literal(true).optional().describe("The run was imported, and does not count against any cap"),
    created_at: Time,
    ended_at: Time.nullable(),
  })
  .meta({ id: "RunSummary" });
export type RunSummary = z.infer<typeof RunSummary>;

const ChildRun = z
  .object({ id: z.string(), agent: z.string(), trigger: z.string(), status: RunStatus, cost_usd: Dollars })
  .meta({ id: "ChildRun" });

export const SlotResult = z
  .object({
    status: RunStatus,
    output: z.string().nullable(),
    error: ErrorObject.nullable(),
    cost_usd: Dollars,
    agent: z.string().optional().describe("Set for delegations"),
    run_id: z.string().optional().describe("Set for delegations"),
    sources: z.array(z.string()).optional().describe("Set for helpers that were given sources"),
    provenance_preserved: z.boolean().optional().describe("Whether a helper that was given sources cites them"),
  })
  .meta({ id: "SlotResult" });
export type SlotResult = z.infer<typeof SlotResult>;

export const Run = RunSummary.extend({
  waiting: Waiting.nullable(),
  tool_calls: z.array(ToolCall),
  captures: z.array(z.string()),
  playbooks: z.array(z.string()).describe("The skills that a trigger put in its prompt"),
  children: z.array(ChildRun),
  warnings: z.array(z.string()),
  steering: z
    .array(z.object({ input: z.string(), at: Time }))
    .optional()
    .describe("Messages sent to the run while it was in progress"),
  attachments: z.array(z.object({ media_type: MediaType, size: z.int() })).optional(),
  output_json: z.unknown().optional().describe("The parsed answer, if the run has an `output_schema` and succeeded"),
  results: z.array(SlotResult).optional().describe("For helpers or delegations, in request order"),
  review: RunReview.optional().describe("Set once an answer has been reviewed"),
  commit: z.string().optional().describe("The commit that it is pinned to"),
  retry_of: z.string().optional().describe("The run that this one repeats"),
  follows_run_id: z.string().optional().describe("The escalated run that was accepted, or sent back, with this one"),
}).meta({ id: "Run" });
export type Run = z.infer<typeof Run>;

export const ModelCall = z
  .object({
    id: z.string(),
    model: z.string(),
    status: z.enum(["open", "answered", "discarded"]),
    request: z.record(z.string(), z.unknown()).describe("The body as it was sent; empty if it has been pruned"),
    request_pruned: z.boolean().describe("True if `retention.requests_days` has deleted the request"),
    output: z.string().nullable(),
    error: z.string().nullable(),
    usage: Usage.nullable(),
    held_usd: Dollars,
    cost_usd: Dollars,
    cost_estimated: z.boolean(),
    started_at: Time,
    ended_at: Time.nullable(),
  })
  .meta({ id: "ModelCall" });
export type ModelCall = z.infer<typeof ModelCall>;

export const Input = z.string().regex(/\S/, "must not be blank");
export const CommitName = z.string().min(1).max(100).describe("A commit's id, or `head`");
export const WaitSeconds = z.number().min(0).max(LIMITS.waitS);

/** Options shared by all endpoints that start a run. */
export const StartOptions = z.strictObject({
  timeout_s: z.number().positive().max(LIMITS.runLifetimeS).optional().describe("Counted from acceptance"),
  wait_s: WaitSeconds.default(60),
});

/** Options for one conversation with the model. */
export const RunOptions = z.strictObject({
  input: Input,
  model: ModelName.optional(),
  max_output_tokens: OutputTokens.optional(),
  temperature: z.number().min(0).max(2).optional().describe("Not sent to models that reject it"),
  instructions: z.string().max(100_000).optional().describe("Added to the prompt"),
  tools: z.array(z.string()).max(500).optional().describe("A subset of the agent's tools"),
  write_captures: z.boolean().optional().describe("False makes captures a dry run"),
  output_schema: z.record(z.string(), z.unknown()).optional().describe("JSON Schema that the answer must match"),
  review: ReviewOptions.optional().describe("Adds to the agent's own review"),
});
export type RunOptions = z.infer<typeof RunOptions>;

export const RunRequest = RunOptions.extend({
  ...StartOptions.shape,
  session: SessionName.optional(),
  attachments: Attachments.optional().describe("Images and PDFs, private to the session"),
  critical: z.boolean().optional().describe("Admin only: lifts the agent's daily and monthly caps for this run"),
  commit: CommitName.optional().describe("Runs under that commit's configuration; needs `write`"),
  on_busy: z.enum(["queue", "reject", "interrupt"]).default("queue"),
});
export type RunRequest = z.input<typeof RunRequest>;

const Sources = z.array(z.string().min(1).max(500)).max(100);

export const HelperOptions = z.strictObject({
  prompts: z.array(Input).min(1).max(LIMITS.helperPrompts),
  model: ModelName.optional(),
  max_output_tokens: OutputTokens.optional().describe("Default 1,024, with room on top for a model that thinks"),
  max_concurrent: z.int().min(1).max(LIMITS.helpersAtOnce).default(5),
  sources: Sources.optional().describe("Names of what every prompt draws on; helpers are told to cite them"),
  sources_per_prompt: z.array(Sources).optional().describe("Like `sources`, with one list per prompt"),
});
export type HelperOptions = z.infer<typeof HelperOptions>;

export const DelegationOptions = z.strictObject({
  delegations: z
    .array(z.strictObject({ agent: AgentName, input: Input }))
    .min(1)
    .max(LIMITS.delegatesAtOnce),
});
export type DelegationOptions = z.infer<typeof DelegationOptions>;

export const Resolution = z
  .strictObject({
    decision: ReviewDecision,
    comment: Input.max(16_000).optional().describe("Shown to the agent if the run is sent back"),
    wait_s: StartOptions.shape.wait_s,
  })
  .refine(({ decision, comment }) => decision === "accept" || comment, "to send a run back, give a `comment`");
export type Resolution = z.infer<typeof Resolution>;

export const RunFilter = PageQuery.extend({
  agent: AgentName.optional(),
  status: RunStatus.optional(),
  trigger: z.string().max(50).optional(),
  parent_run_id: z.string().max(200).optional(),
  session: SessionName.optional(),
});
export type RunFilter = z.infer<typeof RunFilter>;

export const startsRun = {
  scopes: ["run"],
  reply: Run,
  statuses: [200, 202],
  produces: ["text/event-stream"],
} as const;
const takesInput = { ...startsRun, maxBodyBytes: LIMITS.runBodyBytes } as const;

export const runEndpoints = {
  "POST /v1/agents/{agent}/runs": {
    ...takesInput,
    summary: "Start a run: 200 if it has ended, 202 if it is still running. Takes an Idempotency-Key",
    body: RunRequest,
    maxBodyBytes: LIMITS.attachingBodyBytes,
  },
  "POST /v1/agents/{agent}/helpers": {
    ...takesInput,
    summary: "Run a batch of helpers. Its worst-case cost is held first; if that fails, the whole batch is skipped",
    body: HelperOptions.extend(StartOptions.shape),
  },
  "POST /v1/agents/{agent}/delegations": {
    ...takesInput,
    summary: "Delegate to agents in the roster; all are skipped unless their first calls' cost can be held",
    body: DelegationOptions.extend(StartOptions.shape),
  },
  "POST /v1/runs/{id}/retry": {
    ...takesInput,
    summary: "Retry an ended run, with the same trigger, input, limits, marking and delivery. Takes an Idempotency-Key",
    body: StartOptions.pick({ wait_s: true }),
  },
  "GET /v1/runs": {
    summary: "List runs from the ledger, with input and output truncated to 2,000 characters",
    scopes: ["read"],
    query: RunFilter,
    reply: pageOf(RunSummary),
  },
  "GET /v1/runs/{id}": {
    summary: "Read a run, optionally waiting for it to end",
    scopes: ["read", "run"],
    query: z.strictObject({ wait_s: z.coerce.number().min(0).max(LIMITS.waitS).default(0) }),
    reply: Run,
  },
  "GET /v1/runs/{id}/events": {
    summary: "Replay and follow a run's events; Last-Event-ID resumes",
    scopes: ["read", "run"],
    produces: ["text/event-stream"],
  },
  "GET /v1/runs/{id}/calls": {
    summary: "List a run's model calls, earliest first, each with the request as it was sent",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(ModelCall),
  },
  "GET /v1/runs/{id}/outputs/{ref}": {
    summary: "Read the full output of a tool call that was too long for the model",
    scopes: ["read"],
    produces: ["text/plain"],
  },
  "POST /v1/runs/{id}/review": {
    summary: "Accept an escalated run, or send it back, once. Returns the follow-up run",
    scopes: ["approve"],
    body: Resolution,
    reply: Run,
    statuses: [200, 202],
  },
  "GET /v1/runs/{id}/attachments/{position}": {
    summary: "Download one of a run's attachments; the first is 0",
    scopes: ["read"],
    produces: MediaType.options,
  },
  "POST /v1/runs/{id}/messages": {
    summary: "Steer a run at its next step; 409 if it has ended. Takes an Idempotency-Key",
    scopes: ["run"],
    body: z.strictObject({ input: Input }),
    reply: Run,
    statuses: [202],
  },
  "POST /v1/runs/{id}/cancel": {
    summary: "Cancel a run, its model call and all its descendants",
    scopes: ["run"],
    reply: Run,
  },
} as const satisfies Endpoints;
