import { actorOf, committerOf } from "../../core/auth/callers.ts";
import { agentOf } from "../env.ts";
import { type App, ownerOfId, route } from "../http/route.ts";

export function proposalRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/proposals", ({ env, params, query }) =>
    agentOf(env, params.agent).proposals.list(query),
  );

  route(app, "POST /v1/agents/{agent}/proposals", ({ env, params, body, caller }) =>
    agentOf(env, params.agent).proposals.create(body, actorOf(caller)),
  );

  route(app, "GET /v1/proposals/{id}", (call) => ownerOfId(call, call.params.id)().proposals.read(call.params.id));

  for (const verb of ["apply", "undo"] as const) {
    route(app, `POST /v1/proposals/{id}/${verb}`, (call) =>
      ownerOfId(call, call.params.id)().proposals.decide(
        call.params.id,
        { ...call.body, verb },
        committerOf(call.caller),
      ),
    );
  }

  route(app, "POST /v1/proposals/{id}/discard", (call) =>
    ownerOfId(call, call.params.id)().proposals.discard(call.params.id, call.body),
  );
}
