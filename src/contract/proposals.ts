import * as z from "zod";
import { CommitReply } from "./agents.ts";
import type { Endpoints } from "./endpoint.ts";
import { PageQuery, pageOf, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const ChangeStatus = z.enum(["pending", "applied", "undone", "discarded"]);
export type ChangeStatus = z.infer<typeof ChangeStatus>;

export const ProposalStatus = z
  .enum(["held", ...ChangeStatus.options])
  .describe("held: its run is still adding to it; pending: some change waits for a decision");
export type ProposalStatus = z.infer<typeof ProposalStatus>;

export const ProposalSummary = z
  .object({
    id: z.string(),
    agent: z.string(),
    kind: z.string().describe("dream, wiki, skill, review or manual"),
    title: z.string(),
    status: ProposalStatus,
    author: z.string(),
    run_id: z.string().nullable(),
    change_count: z.int(),
    created_at: Time,
  })
  .meta({ id: "ProposalSummary" });
export type ProposalSummary = z.infer<typeof ProposalSummary>;

export const ProposedFile = z
  .object({
    path: z.string(),
    action: z.enum(["create", "update", "delete"]),
    diff: z.string().nullable().describe("A unified diff; null once the text has been discarded"),
    conflict: z.boolean().describe("The file changed after the change was proposed or, if applied, after that"),
  })
  .meta({ id: "ProposedFile" });
export type ProposedFile = z.infer<typeof ProposedFile>;

export const ProposedChange = z
  .object({
    number: z.int(),
    summary: z.string(),
    sources: z.array(z.string()).describe("The paths and run ids that the change is based on"),
    status: ChangeStatus,
    files: z.array(ProposedFile).describe("Applied atomically"),
  })
  .meta({ id: "ProposedChange" });
export type ProposedChange = z.infer<typeof ProposedChange>;

export const Proposal = ProposalSummary.extend({
  report: z.string().describe("Markdown"),
  changes: z.array(ProposedChange),
}).meta({ id: "Proposal" });
export type Proposal = z.infer<typeof Proposal>;

export const NewProposal = z.strictObject({
  title: z.string().trim().min(1).max(200),
  report: z.string().max(100_000).default(""),
  changes: z
    .array(
      z.strictObject({
        summary: z.string().trim().min(1).max(1000),
        sources: z.array(z.string().max(LIMITS.pathBytes)).max(50).default([]),
        files: z
          .record(z.string(), z.string().nullable())
          .refine((files) => Object.keys(files).length > 0, "name at least one file")
          .describe("Each path's new text, or null to delete it"),
      }),
    )
    .min(1)
    .max(LIMITS.proposalFiles),
});
export type NewProposal = z.infer<typeof NewProposal>;

export const Selection = z.strictObject({
  changes: z.array(z.int().min(1)).min(1).max(LIMITS.proposalFiles).optional().describe("By number; by default, all"),
});
export type Selection = z.infer<typeof Selection>;

export const CommitSelection = Selection.extend({
  skip_conflicts: z.boolean().optional().describe("Skip conflicting changes instead of rejecting the request"),
});
export type CommitSelection = z.infer<typeof CommitSelection>;

export const ProposalOutcome = z
  .object({
    proposal: ProposalSummary,
    commit: CommitReply,
    changes: z.array(z.int()).describe("The changes that the commit applied or undid"),
    skipped: z.array(z.int()).describe("The changes skipped because of a conflict"),
  })
  .meta({ id: "ProposalOutcome" });
export type ProposalOutcome = z.infer<typeof ProposalOutcome>;

export const ProposalQuery = PageQuery.extend({
  status: ProposalStatus.optional(),
  run_id: z.string().max(200).optional(),
});
export type ProposalQuery = z.infer<typeof ProposalQuery>;

export const proposalEndpoints = {
  "GET /v1/agents/{agent}/proposals": {
    summary: "List an agent's proposals",
    scopes: ["read", "write"],
    query: ProposalQuery,
    reply: pageOf(ProposalSummary),
  },
  "POST /v1/agents/{agent}/proposals": {
    summary: "Propose changes to an agent's files without applying them",
    scopes: ["write"],
    body: NewProposal,
    maxBodyBytes: 2 * LIMITS.proposalBytes,
    reply: ProposalSummary,
    statuses: [201],
  },
  "GET /v1/proposals/{id}": {
    summary: "Read a proposal, with its report and diffs",
    scopes: ["read"],
    reply: Proposal,
  },
  "POST /v1/proposals/{id}/apply": {
    summary: "Commit all or some of a proposal's changes",
    scopes: ["write"],
    body: CommitSelection,
    reply: ProposalOutcome,
  },
  "POST /v1/proposals/{id}/undo": {
    summary: "Undo all or some of a proposal's applied changes",
    scopes: ["write"],
    body: CommitSelection,
    reply: ProposalOutcome,
  },
  "POST /v1/proposals/{id}/discard": {
    summary: "Discard all or some of the changes that are not applied",
    scopes: ["write"],
    body: Selection,
    reply: ProposalSummary,
  },
} as const satisfies Endpoints;
