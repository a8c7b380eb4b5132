import { actorOf, idempotencyKey, ownerOfId, type RouteHandlers, runReply } from "../../core/index.ts";
import { acknowledgeEscalation, alertContextOf } from "../alerts/index.ts";
import { reviewMethods } from "./resolve.ts";

export const routes: RouteHandlers = {
  "POST /v1/runs/{id}/review": async (call) => {
    const { platform, params, body, caller, req } = call;
    const agent = reviewMethods(platform, ownerOfId(caller, params.id));
    const run = await agent.resolve(params.id, body, actorOf(caller), idempotencyKey(req));
    await acknowledgeEscalation(alertContextOf(call), params.id);
    return runReply(run);
  },
};
