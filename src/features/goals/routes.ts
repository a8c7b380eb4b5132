import { isHoldfastError } from "../../contract/errors.ts";
import {
  agentOf,
  authorizeFor,
  fleetOf,
  idempotencyKey,
  newPrivateRunId,
  type RouteHandlers,
  respondWithRun,
  toChanges,
} from "../../core/index.ts";
import { COORDINATOR, candidatesOf, defaultCoordinator, shortcutOf } from "./choose-agent.ts";
import { goalRequest } from "./goal.ts";

export const routes: RouteHandlers = {
  "POST /v1/goals": async (call) => {
    const { body, caller, platform } = call;
    for (const agent of body.agents ?? []) authorizeFor(caller, agent);
    const candidates = candidatesOf(await fleetOf(platform).candidates(caller.agents), body.agents);
    const shortcut = body.split ? undefined : shortcutOf(body.input, candidates);

    const key = idempotencyKey(call.req);
    const request = goalRequest(body, candidates, shortcut);
    const begin = () =>
      respondWithRun({ ...call, params: { agent: shortcut?.agent ?? COORDINATOR } }, request, {
        waitS: body.wait_s,
        id: shortcut ? undefined : newPrivateRunId(COORDINATOR, caller),
        // Tokens share the coordinator, and must not reach each other's goals through a key.
        key: key && `goal/${caller.id}/${key}`,
      });

    return begin().catch(async (error: unknown) => {
      if (shortcut || !isHoldfastError(error) || error.code !== "not_found") throw error;
      const files = toChanges({ "agent.yaml": defaultCoordinator(candidates) });
      await agentOf(platform, COORDINATOR).commit(COORDINATOR, files, {
        author: "holdfast",
        message: "Add the coordinator",
        // Nobody has edited it, so the owner's first push replaces it.
        source: "import",
      });
      return begin();
    });
  },
};
