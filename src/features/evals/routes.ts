import { authorizePin, committerOf, type RouteHandlers, respondWithRun } from "../../core/index.ts";
import { evalMethods } from "./plan.ts";

export const routes: RouteHandlers = {
  "POST /v1/agents/{agent}/evals": async (call) => {
    const { platform, params, body, caller } = call;
    if (body.commit || body.files || body.baseline) authorizePin(caller);
    const request = await evalMethods(platform, params.agent).plan(body, committerOf(caller));
    return respondWithRun(call, request, { waitS: body.wait_s });
  },
};
