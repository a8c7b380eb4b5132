import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Dollars, ErrorObject } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { ReviewOptions } from "./review.ts";
import { FinalStatus, Input, Run, StartOptions, startsRun } from "./runs.ts";

export const GoalRequest = z.strictObject({
  input: Input.max(LIMITS.goalChars),
  agents: z.array(AgentName).min(1).max(LIMITS.goalCandidates).optional().describe("Choose among these only"),
  split: z.boolean().optional().describe("Ask the planner even if one agent, or one agent's keyword, fits"),
  approve_plan: z.boolean().optional().describe("Start no sub-goal until a person has approved the plan"),
  review: ReviewOptions.optional().describe("Added to the review of each sub-goal"),
  ...StartOptions.shape,
});
export type GoalRequest = z.infer<typeof GoalRequest>;

export const SubGoal = z.object({
  id: z.string(),
  agent: z.string(),
  input: z.string(),
  done_when: z.array(z.string()).describe("The criteria that its answer is judged by"),
  after: z.array(z.string()).describe("The sub-goals whose answers it needs"),
});
export type SubGoal = z.infer<typeof SubGoal>;

export const Plan = z.object({
  routed_by: z.enum(["only_candidate", "keyword", "model"]),
  reason: z.string(),
  sub_goals: z.array(SubGoal),
});
export type Plan = z.infer<typeof Plan>;

export const SubGoalState = SubGoal.extend({
  status: z.enum(["pending", "running", "blocked", ...FinalStatus.options]).describe("`blocked`: it will never start"),
  run_id: z.string().nullable(),
  output: z.string().nullable(),
  error: ErrorObject.nullable(),
  cost_usd: Dollars.describe("Set once the sub-goal has ended"),
}).meta({ id: "SubGoal" });
export type SubGoalState = z.infer<typeof SubGoalState>;

export const Goal = z
  .object({
    run: Run,
    plan: Plan.extend({ sub_goals: z.array(SubGoalState) })
      .nullable()
      .describe("Null until the goal has a plan"),
  })
  .meta({ id: "Goal" });
export type Goal = z.infer<typeof Goal>;

export const goalEndpoints = {
  "POST /v1/goals": {
    summary: "Start a run that routes a goal to suitable agents: 200 if it has ended, 202 if it is still running",
    ...startsRun,
    maxBodyBytes: LIMITS.runBodyBytes,
    body: GoalRequest,
  },
  "GET /v1/goals/{id}": {
    summary: "Read a goal's current plan, by the id of its run",
    scopes: ["read", "run"],
    reply: Goal,
  },
} as const satisfies Endpoints;
