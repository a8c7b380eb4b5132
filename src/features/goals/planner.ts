import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import type { Plan, SubGoal } from "../../contract/goals.ts";
import { LIMITS } from "../../contract/limits.ts";
import { quoteInputs, type WorkflowContext } from "../../core/index.ts";

/** JSON Schema cannot express every rule for a plan, so a plan that breaks one is retried with the reason. */
const MAX_ATTEMPTS = 2;

export const Team = z.array(z.object({ name: z.string(), description: z.string() }));
export type Team = z.infer<typeof Team>;

const roleFor = (team: Team) => `You give a goal to the agents that fit it, based on their descriptions.

If one agent can do all of it, plan one sub-goal. Otherwise split it into as few sub-goals as possible.

- \`input\` is what the agent is told. It also sees the whole goal, and the answers of the sub-goals in \`after\`. Agents share no files.
- \`after\` names the earlier sub-goals whose answers it needs. Sub-goals that do not wait for each other run in parallel.
- \`done_when\` lists what a judge can check in the answer and the tool results. Ask for nothing that the goal does not.
- \`reason\` tells a person why you chose these agents.

# Agents

${team.map((agent) => JSON.stringify(agent)).join("\n")}`;

const planSchemaFor = (team: Team) =>
  z.object({
    reason: z.string().min(1),
    sub_goals: z
      .array(
        z.object({
          id: z.string().regex(/^[a-zA-Z0-9_-]{1,40}$/),
          agent: z.enum(team.map(({ name }) => name)),
          input: z.string().min(1),
          done_when: z.array(z.string().min(1).max(2000)).min(1).max(10),
          after: z.array(z.string()).default([]),
        }),
      )
      .min(1)
      .max(LIMITS.subGoals),
  });

/** Returns undefined while the planner is running. */
export function makePlan(context: WorkflowContext, goal: string, team: Team): Plan | undefined {
  let problem: string | undefined;
  for (let tried = 0; tried < MAX_ATTEMPTS; tried++) {
    const input = [
      `Plan this goal.\n\n${quoteInputs([{ kind: "goal", text: goal }], LIMITS.goalChars)}`,
      ...(problem ? [`An earlier plan was refused. ${problem}`] : []),
    ].join("\n\n");
    const question = () => ({ trigger: "planner", role: roleFor(team), input });
    const draft = context.consult(`planner-${tried}`, planSchemaFor(team), question);
    if (!draft) return undefined;
    problem = dependencyProblem(draft.sub_goals);
    if (!problem) return { routed_by: "model", ...draft };
  }
  const remedy = "Reword the goal, or give the coordinator a stronger model.";
  throw new HoldfastError("invalid_output", `The plan cannot be followed. ${problem} ${remedy}`);
}

/** A sub-goal may wait only for earlier ones, which rules out a cycle. */
function dependencyProblem(subGoals: SubGoal[]): string | undefined {
  const earlier = new Set<string>();
  for (const { id, after } of subGoals) {
    if (earlier.has(id)) return `Two sub-goals have the id ${id}.`;
    const unknown = after.find((needed) => !earlier.has(needed));
    if (unknown !== undefined) return `${id} comes after ${unknown}, which is not an earlier sub-goal.`;
    earlier.add(id);
  }
  return undefined;
}
