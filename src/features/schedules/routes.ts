import { actorOf } from "../../core/auth/callers.ts";
import { idempotencyKey, runReply } from "../../core/http/start-run.ts";
import { agentOf, ledgerOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { listSchedules } from "./list-all.ts";

export function scheduleRoutes(app: App): void {
  route(app, "GET /v1/schedules", ({ env, query, caller }) =>
    listSchedules(ledgerOf(env), query, { agents: caller.agents, now: Date.now() }),
  );

  route(app, "GET /v1/agents/{agent}/schedules", ({ env, params, query }) =>
    agentOf(env, params.agent).schedules.list(query),
  );

  route(app, "GET /v1/agents/{agent}/schedules/{name}/preview", ({ env, params, query }) =>
    agentOf(env, params.agent).schedules.preview(params.name, query),
  );

  route(app, "GET /v1/agents/{agent}/schedules/{name}/slots", ({ env, params, query }) =>
    agentOf(env, params.agent).schedules.listSlots(params.name, query),
  );

  route(app, "POST /v1/agents/{agent}/schedules/{name}/run", async ({ env, params, body, context }) => {
    const options = { key: idempotencyKey(context.req), waitS: body.wait_s };
    return runReply(await agentOf(env, params.agent).schedules.run(params.name, options));
  });

  for (const [name, paused] of [
    ["POST /v1/agents/{agent}/schedules/{name}/pause", true],
    ["POST /v1/agents/{agent}/schedules/{name}/resume", false],
  ] as const) {
    route(app, name, async ({ env, params, caller }) => {
      await agentOf(env, params.agent).schedules.setPaused(params.name, paused, actorOf(caller));
      return { paused };
    });
  }

  route(app, "GET /v1/agents/{agent}/timers", ({ env, params, query }) =>
    agentOf(env, params.agent).schedules.listTimers(query),
  );

  route(app, "DELETE /v1/agents/{agent}/timers/{id}", async ({ env, params }) => {
    await agentOf(env, params.agent).schedules.cancelTimer(params.id);
    return { deleted: true as const };
  });
}
