import { actorOf, authorize, committerOf } from "../../core/auth/callers.ts";
import { authorizePin } from "../../core/http/pins.ts";
import { start } from "../../core/http/start-run.ts";
import { agentOf } from "../../worker/env.ts";
import { type App, ownerOfId, route } from "../../worker/http/route.ts";

export function evalRoutes(app: App): void {
  route(app, "POST /v1/agents/{agent}/evals", async (call) => {
    const { env, params, body, caller } = call;
    if (body.commit || body.files || body.baseline) authorizePin(call);
    return start(call, await agentOf(env, params.agent).evals.plan(body, committerOf(caller)), { waitS: body.wait_s });
  });

  route(app, "GET /v1/agents/{agent}/evals", ({ env, params, query }) => agentOf(env, params.agent).evals.list(query));

  route(app, "GET /v1/evals/{id}", (call) => ownerOfId(call, call.params.id)().evals.read(call.params.id));

  route(app, "POST /v1/runs/{id}/case", (call) => {
    const { params, body, caller } = call;
    authorize(caller, { scopes: ["read"] });
    return ownerOfId(call, params.id)().evals.recordCase(params.id, body, actorOf(caller));
  });
}
