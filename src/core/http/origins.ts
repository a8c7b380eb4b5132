import type { MiddlewareHandler } from "hono";
import { HoldfastError } from "../../contract/errors.ts";
import { type Env, fleetOf } from "../../worker/env.ts";

const PREFLIGHT_HEADERS = {
  "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
  "access-control-max-age": "600",
};

/** The origin of the page that sent a request, unless that is our own or no page sent it. */
export function foreignOrigin(request: Request): string | undefined {
  const origin = request.headers.get("origin");
  // Hosts are compared, since a tunnel or a proxy in front may have ended TLS.
  return origin === null || URL.parse(origin)?.host === new URL(request.url).host ? undefined : origin;
}

export async function isAllowed(env: Env, origin: string): Promise<boolean> {
  const { settings } = await fleetOf(env).currentSettings();
  return settings.allowed_origins.some((allowed) => new URL(allowed).origin === origin);
}

export const originRefused = (origin: string) =>
  new HoldfastError("forbidden", `Pages at ${origin} may not call this API. Add it to the setting allowed_origins.`);

/** CORS for the origins in the settings. Only a request from another origin's page pays for the look-up. */
export const crossOrigin: MiddlewareHandler<{ Bindings: Env }> = async (context, next) => {
  const { req, env } = context;
  const origin = foreignOrigin(req.raw);
  if (origin === undefined || req.header("upgrade")) return next();

  const allowed = await isAllowed(env, origin);
  if (req.method === "OPTIONS") {
    if (!allowed) throw originRefused(origin);
    return context.body(null, 204, {
      ...PREFLIGHT_HEADERS,
      "access-control-allow-origin": origin,
      // OpenAI's and MCP's clients add headers of their own, whose names change from one release to the next.
      "access-control-allow-headers": req.header("access-control-request-headers") ?? "authorization",
      vary: "origin, access-control-request-headers",
    });
  }
  await next();
  if (!allowed) return;
  context.header("access-control-allow-origin", origin);
  context.header("access-control-expose-headers", "etag, retry-after, idempotent-replayed, x-should-retry");
  context.header("vary", "origin", { append: true });
};
