import type { RouteHandlers } from "../../core/index.ts";
import { requireProvider } from "../../models/names.ts";
import { checkMethods } from "./check.ts";

export const routes: RouteHandlers = {
  "POST /v1/models/check": ({ platform, body, req }) =>
    checkMethods(platform, "model checks").check(requireProvider(body.model), req.header("idempotency-key")),
};
