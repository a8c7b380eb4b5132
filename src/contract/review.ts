import * as z from "zod";
import { ModelName, Time } from "./fields.ts";

const Criterion = z.string().trim().min(1).max(2000);
const RUBRIC = "write what a good answer is, as text of up to 32,000 characters or a list of up to 50 criteria";

/** `review`, in agent.yaml and on one run. */
export const ReviewOptions = z.strictObject({
  rubric: z
    .union([z.string().trim().min(1).max(32_000), z.array(Criterion).min(1).max(50)], RUBRIC)
    .optional()
    .describe("The criteria that the judge applies. Without a rubric, no model is called"),
  rubric_file: z.string().max(512).optional().describe("evals/rubric.md, or a Markdown file in rubrics/"),
  model: ModelName.optional().describe("The judge; by default the agent's own model"),
  max_revisions: z.int().min(0).max(20).optional().describe("Maximum revisions of the answer. Default: 2"),
  required_tools: z.array(z.string().max(64)).max(128).optional().describe("Tools that must have ended `ok`"),
});
export type ReviewOptions = z.infer<typeof ReviewOptions>;

export const CriterionResult = z.object({ criterion: z.string(), met: z.boolean(), gap: z.string().nullable() });
export type CriterionResult = z.infer<typeof CriterionResult>;

export const Verdict = z
  .object({
    approved: z.boolean(),
    gaps: z.array(z.string()),
    criteria: z.array(CriterionResult).describe("Empty if the judge was not asked, or gave no verdict"),
    explanation: z.string().nullable(),
    judge_run_id: z.string().nullable(),
    at: Time,
  })
  .meta({ id: "Verdict" });
export type Verdict = z.infer<typeof Verdict>;

export const ReviewDecision = z.enum(["accept", "send_back"]);
export type ReviewDecision = z.infer<typeof ReviewDecision>;

export const RunReview = z
  .object({
    verdicts: z.array(Verdict).describe("One for each answer, earliest first"),
    resolution: z
      .object({
        decision: ReviewDecision,
        by: z.string(),
        comment: z.string().nullable(),
        run_id: z.string().describe("The run that carries out the decision"),
        at: Time,
      })
      .nullable()
      .describe("What a person decided about an escalated run"),
  })
  .meta({ id: "RunReview" });
export type RunReview = z.infer<typeof RunReview>;
