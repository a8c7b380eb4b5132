import type { Feature } from "../../core/index.ts";
import { readGoal, runGoal } from "./goal.ts";
import { advanceStandingGoal } from "./standing.ts";

export const goals: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: { "GET /v1/goals/{id}": (host, { params }) => readGoal(host, params.id) },
  attach: (host) => ({ workflows: { goal: runGoal, "standing-goal": advanceStandingGoal(host) } }),
};

export { standingTask } from "./standing.ts";
export { readStandingGoal } from "./standing-goal-file.ts";
