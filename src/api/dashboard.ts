import { HoldfastError } from "../contract/errors.ts";
import { CACHE_FOR_GOOD, pageHeaders } from "../contract/pages.ts";
import { requireAdminToken } from "./auth.ts";
import { crossOrigin } from "./origins.ts";
import type { App } from "./route.ts";

/** Cross-origin rules and the pages. It is mounted before every other route. */
export function dashboardRoutes(app: App): void {
  app.use(crossOrigin);

  for (const path of ["/", "/app"]) {
    app.get(path, ({ env, redirect }) => {
      requireAdminToken(env);
      return redirect("/app/");
    });
  }

  app.get("/app/*", async ({ req, env }) => {
    requireAdminToken(env);
    if (!env.ASSETS) {
      throw new HoldfastError("not_configured", "This Worker has no dashboard. Give wrangler.toml its [assets] back.");
    }
    // Every other path is a page of the app, which finds its own way.
    const isFile = req.path.startsWith("/app/assets/");
    const { body, status, headers } = await env.ASSETS.fetch(new URL(isFile ? req.path : "/index.html", req.url));

    const response = new Response(body, { status, headers });
    for (const [name, value] of Object.entries(pageHeaders([]))) response.headers.set(name, value);
    response.headers.set("cache-control", isFile && response.ok ? CACHE_FOR_GOOD : "no-cache");
    return response;
  });
}
