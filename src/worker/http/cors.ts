import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { foreignOrigin, isAllowedOrigin, originRefused } from "../../core/index.ts";
import type { AppEnv } from "./route.ts";

/** Echoes the headers that a preflight asks for, since OpenAI and MCP clients add their own. */
const allowOrigin = cors({
  origin: (origin) => origin,
  allowMethods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
  exposeHeaders: ["etag", "retry-after", "idempotent-replayed", "x-should-retry"],
  maxAge: 600,
});

/** CORS for the origins in the settings. Only cross-origin requests look them up. */
export const crossOrigin: MiddlewareHandler<AppEnv> = async (context, next) => {
  const { req, env } = context;
  const origin = foreignOrigin(req.raw);
  if (origin === undefined || req.header("upgrade")) return next();
  if (await isAllowedOrigin(env.platform, origin)) return allowOrigin(context, next);
  if (req.method === "OPTIONS") throw originRefused(origin);
  return next();
};
