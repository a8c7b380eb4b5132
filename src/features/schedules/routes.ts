import { idempotencyKey, type RouteHandlers, runReply } from "../../core/index.ts";
import { listSchedules } from "./list-all.ts";
import { scheduleMethods } from "./methods.ts";

export const routes: RouteHandlers = {
  "GET /v1/schedules": ({ platform, query, caller }) =>
    listSchedules(platform.ledger, query, { agents: caller.agents, now: Date.now() }),
  "POST /v1/agents/{agent}/schedules/{name}/run": async ({ platform, params, body, req }) =>
    runReply(
      await scheduleMethods(platform, params.agent).run(params.name, { key: idempotencyKey(req), waitS: body.wait_s }),
    ),
};
