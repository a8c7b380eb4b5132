import { agentOf } from "../objects/env.ts";
import { actorOf } from "./auth.ts";
import { type App, ownerOfId, route } from "./route.ts";

export function remoteRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/remote-calls", ({ env, params, query }) =>
    agentOf(env, params.agent).listRemoteCalls(query),
  );

  route(app, "GET /v1/remote-calls/{id}", (call) => ownerOfId(call, call.params.id)().readRemoteCall(call.params.id));

  route(app, "POST /v1/remote-calls/{id}", (call) =>
    ownerOfId(call, call.params.id)().answerRemoteCall(call.params.id, call.body, actorOf(call.caller)),
  );
}
