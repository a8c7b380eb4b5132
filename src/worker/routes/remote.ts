import { actorOf } from "../../core/auth/callers.ts";
import { agentOf } from "../env.ts";
import { type App, ownerOfId, route } from "../http/route.ts";

export function remoteRoutes(app: App): void {
  route(app, "GET /v1/agents/{agent}/remote-calls", ({ env, params, query }) =>
    agentOf(env, params.agent).listRemoteCalls(query),
  );

  route(app, "GET /v1/remote-calls/{id}", (call) => ownerOfId(call, call.params.id)().readRemoteCall(call.params.id));

  route(app, "POST /v1/remote-calls/{id}", (call) =>
    ownerOfId(call, call.params.id)().answerRemoteCall(call.params.id, call.body, actorOf(call.caller)),
  );
}
