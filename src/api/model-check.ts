import { requireProvider } from "../models/names.ts";
import { modelCheckerOf } from "../objects/env.ts";
import { type App, route } from "./route.ts";

export function modelCheckRoutes(app: App): void {
  route(app, "POST /v1/models/check", ({ env, body, context }) =>
    modelCheckerOf(env).checkModel(requireProvider(body.model), context.req.header("idempotency-key")),
  );
}
