import { actorOf } from "../../core/auth/callers.ts";
import { listApprovals } from "../../core/ledger/lists.ts";
import { ledgerOf } from "../env.ts";
import { type App, ownerOfId, route } from "../http/route.ts";

export function approvalRoutes(app: App): void {
  route(app, "GET /v1/approvals", ({ env, query, caller }) => listApprovals(ledgerOf(env), query, caller.agents));

  route(app, "GET /v1/approvals/{id}", (call) => ownerOfId(call, call.params.id)().readApproval(call.params.id));

  route(app, "POST /v1/approvals/{id}", (call) =>
    ownerOfId(call, call.params.id)().decideApproval(call.params.id, call.body, actorOf(call.caller)),
  );
}
