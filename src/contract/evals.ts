import * as z from "zod";
import { CommitRequest } from "./agents.ts";
import type { Endpoints } from "./endpoint.ts";
import { Dollars, ModelName, PageQuery, pageOf, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { CommitName, RunStatus, StartOptions, startsRun } from "./runs.ts";

export const EvalRequest = StartOptions.extend({
  commit: CommitName.optional().describe("What to evaluate; by default, the head"),
  files: CommitRequest.shape.files
    .optional()
    .describe("Instead of a commit: a folder's complete configuration, persona, skills and evals"),
  baseline: CommitName.optional().describe("Runs the same cases under this commit too"),
  cases: z.array(z.string().min(1).max(200)).min(1).max(200).optional().describe("Ids or categories; * is a wildcard"),
  judge: ModelName.optional(),
}).refine(({ commit, files }) => !(commit && files), "give `commit` or `files`, not both");
export type EvalRequest = z.infer<typeof EvalRequest>;

export const CaseOutcome = z
  .object({
    verdict: z.enum(["pass", "fail", "error", "judge_error"]),
    problems: z.array(z.string()).describe("Why it did not pass"),
    failed_checks: z.array(z.string()).optional().describe("A stable name for each problem, for comparing runs"),
    weighted_score: z.number().nullable(),
    scores: z.record(z.string(), z.object({ score: z.number(), justification: z.string() })),
    hard_fails: z.array(z.string()),
    output: z.string().nullable().describe("Truncated to about 2,000 characters"),
    run_id: z.string(),
    cost_usd: Dollars.describe("The cost of the case's run, excluding the judge"),
  })
  .meta({ id: "CaseOutcome" });
export type CaseOutcome = z.infer<typeof CaseOutcome>;

export const CaseResult = CaseOutcome.extend({
  id: z.string(),
  category: z.string(),
  path: z.string(),
  baseline: CaseOutcome.nullable(),
  regressed: z.boolean(),
}).meta({ id: "CaseResult" });
export type CaseResult = z.infer<typeof CaseResult>;

const Totals = z.object({
  commit: z.string().nullable().describe("The commit that last changed the configuration; null for `files`"),
  passed: z.int(),
  mean_score: z.number().nullable().describe("The mean over the cases that were judged"),
  cost_usd: Dollars.describe("The cost of the cases' runs, excluding the judge"),
});

export const EvalSummary = Totals.extend({
  id: z.string().describe("The id of the eval's run"),
  agent: z.string(),
  status: RunStatus,
  ok: z.boolean().describe("True if the eval ended with no regression or, without a baseline, with every case passed"),
  cases: z.int(),
  judge: z.string().nullable(),
  baseline: Totals.nullable(),
  created_at: Time,
}).meta({ id: "EvalSummary" });
export type EvalSummary = z.infer<typeof EvalSummary>;

export const Eval = EvalSummary.extend({
  results: z.array(CaseResult).describe("The cases finished so far"),
}).meta({
  id: "Eval",
});
export type Eval = z.infer<typeof Eval>;

const FileName = z.string().regex(/^\w[\w-]{0,79}$/, "write 1 to 80 letters, digits, - and _");

export const CaseRequest = z.strictObject({
  name: FileName.optional(),
  category: FileName.default("recorded"),
  expected: z.string().trim().min(1).max(20_000).optional().describe("For the judge; by default, the run's own answer"),
  dry_run: z.boolean().optional(),
});
export type CaseRequest = z.infer<typeof CaseRequest>;

export const MadeCase = z.object({ path: z.string(), text: z.string(), commit: z.string().nullable() });
export type MadeCase = z.infer<typeof MadeCase>;

export const evalEndpoints = {
  "POST /v1/agents/{agent}/evals": {
    summary: "Start an eval: a run of the golden cases, with side effects stubbed",
    ...startsRun,
    body: EvalRequest,
    maxBodyBytes: LIMITS.evalBodyBytes,
  },
  "GET /v1/agents/{agent}/evals": {
    summary: "List the evals that have ended, with quality and cost by commit",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(EvalSummary),
  },
  "GET /v1/evals/{id}": { summary: "Read an eval's results so far", scopes: ["read", "run"], reply: Eval },
  "POST /v1/runs/{id}/case": {
    summary: "Commit a past run as a golden case; also requires `read`",
    scopes: ["write"],
    body: CaseRequest,
    reply: MadeCase,
  },
} as const satisfies Endpoints;
