import * as z from "zod";
import { checkYaml } from "../../config/checked-yaml.ts";
import { quote, type Report } from "../../config/report.ts";
import type { Source } from "../../config/sources.ts";
import { readFrontMatter } from "../../config/text/front-matter.ts";

const Id = z.union([z.string().trim().min(1).max(100), z.int()], "write a short name or a number").transform(String);
const Texts = z
  .union([z.string(), z.array(z.string()).max(50)], "write text, or a list of up to 50 texts")
  .nullish()
  .transform((value) => [value ?? []].flat().filter((text) => text.trim() !== ""));

// Other tools write these files too, so unknown keys are ignored.

const SubGoal = z.object({
  id: Id,
  label: z.string().trim().min(1),
  status: z.enum(["pending", "in_progress", "complete", "blocked", "abandoned"]).default("pending"),
  assigned: z.string().trim().nullish(),
  blocked_by: z
    .union([Id, z.array(Id)], "write the id of an earlier sub-goal, or a list of them")
    .nullish()
    .transform((value) => [value ?? []].flat()),
  done_when: Texts,
  /** The scheduled run that last worked on it. */
  run_id: z.string().nullish(),
});
export type StandingSubGoal = z.infer<typeof SubGoal>;

const GoalFile = z.object({
  active: z.boolean().default(true),
  intent: z.string().trim().min(1),
  success_criteria: Texts,
  sub_goals: z.array(SubGoal).min(1).max(100),
});
export type StandingGoal = z.infer<typeof GoalFile> & { path: string };

type Assignees = { name: string; delegates: string[] };

/** The agent that does a sub-goal. Undefined if it is assigned to a person, or to an agent that is not a delegate. */
export function assigneeOf({ assigned }: StandingSubGoal, team: Assignees): string | undefined {
  const name = assigned?.toLowerCase() || "self";
  if (name === "self" || name === team.name) return team.name;
  return team.delegates.includes(name) ? name : undefined;
}

/** Parses goal.md for an agent that has a schedule to advance it. For any other, it is only part of the prompt. */
export function readStandingGoal(
  source: Source | undefined,
  team: Assignees,
  report: Report,
): StandingGoal | undefined {
  if (!source) return undefined;
  const { path } = source;
  if (path.includes("/")) {
    report.warn(
      { path },
      "No schedule advances an inherited goal, as a push would undo it; copy it to this agent's folder",
    );
    return undefined;
  }
  const { fields, problem, lineOf } = readFrontMatter(source.text);
  if (problem) {
    report.error(
      { path, line: problem.line },
      `A schedule advances this goal, but its front matter is broken. ${problem.message}`,
    );
    return undefined;
  }
  const at = (...keys: PropertyKey[]) => ({ path, line: lineOf(...keys) });
  const goal = checkYaml({ value: fields, blanks: [], lineOf: (keys) => lineOf(...keys), at }, GoalFile, report);

  const earlier = new Set<string>();
  for (const [index, subGoal] of goal?.sub_goals.entries() ?? []) {
    const { id, blocked_by, assigned } = subGoal;
    const place = (key: string) => at("sub_goals", index, key);
    if (earlier.has(id)) report.error(place("id"), `Two sub-goals have the id ${quote(id)}; rename one`);
    for (const blocker of blocked_by.filter((needed) => !earlier.has(needed)))
      report.error(
        place("blocked_by"),
        `${quote(blocker)} is not an earlier sub-goal; a blocker comes first in the list`,
      );
    if (assigneeOf(subGoal, team) === undefined) {
      const message = `${quote(assigned ?? "")} is not in \`delegates\`, so this sub-goal waits until someone marks it complete`;
      report.warn(place("assigned"), message);
    }
    earlier.add(id);
  }
  return goal && { ...goal, path };
}

declare module "../../config/agent-spec.ts" {
  interface AgentSpec {
    /** goal.md, if a schedule advances it. */
    standing_goal?: StandingGoal;
  }
}
