import { actorOf } from "../../core/auth/callers.ts";
import { agentOf, fleetOf } from "../env.ts";
import { type App, route } from "../http/route.ts";

export function agentRoutes(app: App): void {
  route(app, "GET /v1/agents", ({ env, query, caller }) => fleetOf(env).listAgents(query, caller.agents));

  route(app, "GET /v1/agents/{agent}", ({ env, params }) => agentOf(env, params.agent).describe());

  route(app, "DELETE /v1/agents/{agent}", async ({ env, params, caller }) => {
    await agentOf(env, params.agent).erase(actorOf(caller));
    return { deleted: true as const };
  });

  for (const [name, paused] of [
    ["POST /v1/agents/{agent}/pause", true],
    ["POST /v1/agents/{agent}/resume", false],
  ] as const) {
    route(app, name, async ({ env, params, caller }) => {
      await agentOf(env, params.agent).setPaused(paused, actorOf(caller));
      return { paused };
    });
  }
}
