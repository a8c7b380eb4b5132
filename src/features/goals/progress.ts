import { HoldfastError } from "../../contract/errors.ts";
import { type Goal, Plan, type SubGoalState } from "../../contract/goals.ts";
import { type AgentHost, childrenOf, type RunState, storedValueAt, toDollars } from "../../core/index.ts";

export const PLAN_REF = "plan";
export const subGoalRef = (id: string): string => `sub-goal/${id}`;

/** How each sub-goal stands. One that has not succeeded blocks those that need it, and no others. */
export function progressOf({ sub_goals }: Plan, { head, steps }: RunState): SubGoalState[] {
  const children = new Map(childrenOf(steps).map((child) => [child.start.ref, child]));
  const lost = new Set<string>();
  return sub_goals.map((subGoal) => {
    const { start, report } = children.get(subGoalRef(subGoal.id)) ?? {};
    const isBlocked = head.endedAt !== null || subGoal.after.some((id) => lost.has(id));
    const status = report?.status ?? (start ? "running" : isBlocked ? "blocked" : "pending");
    if (status !== "pending" && status !== "running" && status !== "succeeded") lost.add(subGoal.id);
    return {
      ...subGoal,
      status,
      run_id: start?.id ?? null,
      output: report?.output ?? null,
      error: report?.error ?? null,
      cost_usd: toDollars(report?.nanos ?? 0),
    };
  });
}

export function readGoal(host: AgentHost, id: string): Goal {
  const run = host.runs.find(id);
  const { task } = run.request;
  if (task.kind !== "procedure" || task.name !== "goal")
    throw new HoldfastError("not_found", "That run is not a goal. GET /v1/runs?trigger=goal lists them.");
  const noted = storedValueAt(run, PLAN_REF);
  const plan = noted && Plan.parse(noted.value);
  return { run: host.runs.view(run), plan: plan ? { ...plan, sub_goals: progressOf(plan, run) } : null };
}
