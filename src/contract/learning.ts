import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { ModelName, OutputTokens, PageQuery, pageOf, Time } from "./fields.ts";
import { StartOptions, startsRun } from "./runs.ts";

/** Options shared by all runs that draft a proposal. */
export const DraftOptions = z.strictObject({
  instructions: z.string().trim().min(1).max(100_000).optional().describe("What to pay attention to"),
  model: ModelName.optional(),
  max_output_tokens: OutputTokens.optional(),
});
export type DraftOptions = z.infer<typeof DraftOptions>;

export const DreamOptions = DraftOptions.extend({
  days: z.int().min(0).max(366).default(30).describe("How far back to read the journal and runs"),
});
export type DreamOptions = z.infer<typeof DreamOptions>;

export const Skill = z
  .object({
    name: z.string(),
    description: z.string(),
    path: z.string(),
    version: z.string().nullable().describe("From the skill's front matter"),
    version_id: z.string().describe("The version id of its SKILL.md"),
    triggers: z.array(z.string()),
    files: z.array(z.string()).describe("The other files in its folder"),
    loaded: z.int().describe("How many runs have loaded it"),
    triggered: z.int().describe("How many runs had it in their prompt as a playbook"),
    last_used_at: Time.nullable(),
    last_run_id: z.string().nullable(),
  })
  .meta({ id: "Skill" });
export type Skill = z.infer<typeof Skill>;

export const learningEndpoints = {
  "POST /v1/agents/{agent}/dreams": {
    ...startsRun,
    summary: "Start a dream: a run that reads notes, journal and recent runs, and proposes changes to the notes",
    body: DreamOptions.extend(StartOptions.shape),
  },
  "POST /v1/agents/{agent}/documents/{name}/distill": {
    ...startsRun,
    summary: "Start a run that proposes wiki pages, or a skill, from a document",
    body: DraftOptions.extend({ ...StartOptions.shape, into: z.enum(["wiki", "skill"]).default("wiki") }),
  },
  "POST /v1/runs/{id}/distill": {
    ...startsRun,
    summary: "Start a run that proposes a skill from a run that went well",
    body: DraftOptions.extend(StartOptions.shape),
  },
  "GET /v1/agents/{agent}/skills": {
    summary: "List skills by name, with their versions and use",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Skill),
  },
} as const satisfies Endpoints;
