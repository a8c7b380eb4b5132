import { stringify } from "yaml";
import { HoldfastError } from "../../contract/errors.ts";
import type { Candidate } from "../../core/index.ts";
import { splitModel } from "../../models/names.ts";

/**
 * A goal that needs a plan is a run of this agent. In one of the candidates it would spend that agent's budget on the
 * others, and show their answers to every token that may read it. It is an ordinary agent, so its agent.yaml sets the
 * planner's model, the cap on each goal, and where alerts go.
 */
export const COORDINATOR = "goals";

/** Its agent.yaml, if the owner has not pushed one. It takes a model that is known to be in use. */
export function defaultCoordinator(candidates: Candidate[]): string {
  const model = candidates.find((agent) => splitModel(agent.model).provider !== "scripted")?.model;
  if (model === undefined) {
    const remedy = `Push an agent named ${COORDINATOR} that has one, or name one agent in \`agents\`.`;
    throw new HoldfastError("invalid_request", `Planning this goal takes a model. ${remedy}`);
  }
  const description = "Plans goals and sums them up. Its per_run_usd is the cap on each whole goal.";
  return stringify({ description, model, budget: { per_run_usd: 5 }, tools: [] });
}
