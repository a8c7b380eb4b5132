import { isHoldfastError } from "../../contract/errors.ts";
import { authorizeFor } from "../../core/auth/callers.ts";
import { toChanges } from "../../core/files/changes.ts";
import { idempotencyKey, start } from "../../core/http/start-run.ts";
import { agentOf, fleetOf } from "../../worker/env.ts";
import { type App, ownerOfId, route } from "../../worker/http/route.ts";
import { COORDINATOR, defaultCoordinator, newGoalId } from "../goals/coordinator.ts";
import { goalOrder } from "../goals/goal.ts";
import { candidatesOf, shortcutOf } from "./choose-agent.ts";

export function goalRoutes(app: App): void {
  route(app, "POST /v1/goals", async (call) => {
    const { body, caller, env } = call;
    for (const agent of body.agents ?? []) authorizeFor(caller, agent);
    const candidates = candidatesOf(await fleetOf(env).candidates(caller.agents), body.agents);
    const shortcut = body.split ? undefined : shortcutOf(body.input, candidates);

    const key = idempotencyKey(call.context.req);
    const begin = () =>
      start({ ...call, params: { agent: shortcut?.agent ?? COORDINATOR } }, goalOrder(body, candidates, shortcut), {
        waitS: body.wait_s,
        id: shortcut ? undefined : newGoalId(caller),
        // Tokens share the coordinator, and must not reach each other's goals through a key.
        key: key && `goal/${caller.id}/${key}`,
      });

    return begin().catch(async (error: unknown) => {
      if (shortcut || !isHoldfastError(error) || error.code !== "not_found") throw error;
      const files = toChanges({ "agent.yaml": defaultCoordinator(candidates) });
      await agentOf(env, COORDINATOR).commit(COORDINATOR, files, {
        author: "holdfast",
        message: "Add the coordinator",
        // Nobody has edited it, so the owner's first push replaces it.
        source: "import",
      });
      return begin();
    });
  });

  route(app, "GET /v1/goals/{id}", (call) => ownerOfId(call, call.params.id)().goals.read(call.params.id));
}
