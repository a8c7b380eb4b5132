import { requireProvider } from "../../models/names.ts";
import { modelCheckerOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";

export function modelCheckRoutes(app: App): void {
  route(app, "POST /v1/models/check", ({ env, body, context }) =>
    modelCheckerOf(env).checkModel(requireProvider(body.model), context.req.header("idempotency-key")),
  );
}
