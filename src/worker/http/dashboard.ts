import { HoldfastError } from "../../contract/errors.ts";
import { IMMUTABLE_CACHE_CONTROL, pageHeaders } from "../../contract/pages.ts";
import { requireAdminToken } from "../../core/index.ts";
import { crossOrigin } from "./cors.ts";
import type { App } from "./route.ts";

/** Mounts CORS and the dashboard's pages. Call it before adding any other route. */
export function dashboardRoutes(app: App, basePath: string): void {
  app.use(crossOrigin);

  for (const path of new Set([basePath || "/", `${basePath}/`, `${basePath}/app`])) {
    app.get(path, ({ env: { platform }, redirect }) => {
      requireAdminToken(platform);
      return redirect(`${basePath}/app/`);
    });
  }

  app.get(`${basePath}/app/*`, async ({ req, env: { platform } }) => {
    requireAdminToken(platform);
    if (!platform.assets) {
      throw new HoldfastError(
        "not_configured",
        "This Worker has no dashboard. Add the [assets] section to wrangler.toml.",
      );
    }
    // Any path that is not an asset gets the page, which does its own routing.
    const path = req.path.slice(basePath.length);
    const isFile = path.startsWith("/app/assets/");
    const asset = await platform.assets.fetch(new URL(isFile ? path : "/index.html", req.url));
    // Only the page uses absolute URLs. The assets refer to each other by relative ones.
    const body = isFile || !basePath ? asset.body : (await asset.text()).replaceAll('"/app/', `"${basePath}/app/`);

    const response = new Response(body, { status: asset.status, headers: asset.headers });
    for (const [name, value] of Object.entries(pageHeaders([]))) response.headers.set(name, value);
    response.headers.set("cache-control", isFile && response.ok ? IMMUTABLE_CACHE_CONTROL : "no-cache");
    return response;
  });
}
