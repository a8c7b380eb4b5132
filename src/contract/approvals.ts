import * as z from "zod";
import { Risk } from "./agents.ts";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, PageQuery, pageOf, Time } from "./fields.ts";

export const ApprovalStatus = z.enum(["pending", "approved", "denied", "expired", "void"]);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

export const Approval = z
  .object({
    id: z.string(),
    agent: z.string(),
    run_id: z.string(),
    session: z.string().nullable(),
    kind: z
      .enum(["tool", "question", "hook", "plan"])
      .describe("A question, from `ask_user`, is approved with an `answer`"),
    tool: z.string().describe("For a hook that is not tied to a tool, the hook point, such as before_model"),
    input: z.unknown().describe("Exactly what will run, bound inputs included"),
    risk: Risk,
    why: z.string().describe("Why approval is required"),
    may_always: z.boolean().describe("Whether `always` would also approve later calls"),
    status: ApprovalStatus.describe("`void`: its run ended or was steered, or its tool changed, before anyone decided"),
    decided_by: z.string().nullable(),
    reason: z.string().nullable().describe("The decider's reason, or the answer to a question"),
    created_at: Time,
    expires_at: Time,
    decided_at: Time.nullable(),
  })
  .meta({ id: "Approval" });
export type Approval = z.infer<typeof Approval>;

export const Decision = z.strictObject({
  decision: z.enum(["approve", "deny"]),
  reason: z.string().max(4000).optional().describe("Recorded in the audit log. The model sees the reason for a denial"),
  always: z
    .boolean()
    .optional()
    .describe("Approves that tool for the rest of the session, or of the run if it has none"),
  answer: z.string().max(16_000).optional().describe("The answer to a question"),
});
export type Decision = z.infer<typeof Decision>;

export const ApprovalFilter = PageQuery.extend({
  status: ApprovalStatus.optional(),
  agent: AgentName.optional(),
  run_id: z.string().max(200).optional(),
});
export type ApprovalFilter = z.infer<typeof ApprovalFilter>;

export const approvalEndpoints = {
  "GET /v1/approvals": {
    summary: "List approvals from the ledger",
    scopes: ["read", "approve"],
    query: ApprovalFilter,
    reply: pageOf(Approval),
  },
  "GET /v1/approvals/{id}": { summary: "Read an approval's live state", scopes: ["read", "approve"], reply: Approval },
  "POST /v1/approvals/{id}": {
    summary: "Decide an approval, once",
    scopes: ["approve"],
    body: Decision,
    reply: Approval,
  },
} as const satisfies Endpoints;
