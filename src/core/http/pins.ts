import type { Route } from "../../contract/routes.ts";
import { agentOf } from "../../worker/env.ts";
import type { Call } from "../../worker/http/route.ts";
import { authorize, committerOf } from "../auth/callers.ts";

/** To run under other files is as good as to commit them. */
export const authorizePin = ({ caller }: Pick<Call<Route>, "caller">): void => authorize(caller, { scopes: ["write"] });

export function pinFor(call: Pick<Call<Route>, "env" | "caller"> & { params: { agent: string } }, commit: string) {
  authorizePin(call);
  return agentOf(call.env, call.params.agent).evals.pin(commit, committerOf(call.caller));
}
