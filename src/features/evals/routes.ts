import { authorizePin, committerOf, type RouteHandlers, startRun } from "../../core/index.ts";
import { evalMethods } from "./methods.ts";

export const routes: RouteHandlers = {
  "POST /v1/agents/{agent}/evals": async (call) => {
    const { platform, params, body, caller } = call;
    if (body.commit || body.files || body.baseline) authorizePin(caller);
    return startRun(call, await evalMethods(platform, params.agent).plan(body, committerOf(caller)), {
      waitS: body.wait_s,
    });
  },
};
