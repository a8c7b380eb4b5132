import { Hono } from "hono";
import { agentYamlSchema } from "../../config/json-schema.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import type { Route } from "../../contract/routes.ts";
import { CORE_AGENT_ROUTES, errorReply, requireAdminToken } from "../../core/index.ts";
import { agentFormat } from "../compiler.ts";
import { FEATURES } from "../features.ts";
import { accessRoutes } from "../routes/access.ts";
import { agentRoutes } from "../routes/agents.ts";
import { costRoutes } from "../routes/costs.ts";
import { runRoutes } from "../routes/runs.ts";
import { settingsRoutes } from "../routes/settings.ts";
import { dashboardRoutes } from "./dashboard.ts";
import { openApiDocument } from "./openapi.ts";
import { type App, addAgentRoute, addRoute } from "./route.ts";

const CORE_ROUTES = [runRoutes, agentRoutes, costRoutes, settingsRoutes, accessRoutes];

const entriesOf = (table: object) => Object.entries(table) as [Route, (call: never) => unknown][];

/** `basePath` is empty, or a prefix such as /agents that every route is under. */
export async function createApp(basePath: string): Promise<App> {
  const root: App = new Hono();
  dashboardRoutes(root, basePath);
  const app = root.basePath(basePath);
  addRoute(app, "GET /healthz", () => ({ ok: true as const }));
  app.use(({ env: { platform } }, next) => {
    requireAdminToken(platform);
    return next();
  });
  addRoute(app, "GET /openapi.json", () =>
    Response.json({ ...openApiDocument(), servers: [{ url: basePath || "/" }] }),
  );
  addRoute(app, "GET /agent.schema.json", () => Response.json(agentYamlSchema(agentFormat)));
  const loaded = await Promise.all(FEATURES.flatMap(({ routes }) => routes?.() ?? []));
  for (const [path, format] of loaded.flatMap(({ errorFormats = {} }) => Object.entries(errorFormats))) {
    app.use(path, async (context, next) => {
      await next();
      if (context.error) context.res = format((await context.res.json<{ error: ErrorObject }>()).error);
    });
  }
  for (const table of [...CORE_ROUTES, ...loaded.map(({ routes = {} }) => routes)])
    for (const [name, handle] of entriesOf(table)) addRoute(app, name, handle);
  for (const table of [CORE_AGENT_ROUTES, ...FEATURES.map((feature) => feature.agentRoutes ?? {})])
    for (const [name] of entriesOf(table)) addAgentRoute(app, name);
  for (const [name, handle] of loaded.flatMap(({ rawRoutes = {} }) => Object.entries(rawRoutes))) {
    const [method = "", path = ""] = name.split(" ");
    app.on(method, path, ({ req, env }) => handle(req, env.platform));
  }

  app.notFound(({ req }) => {
    const message = `There is no route ${req.method} ${req.path}. ${basePath}/openapi.json lists them.`;
    return errorReply(new HoldfastError("not_found", message));
  });
  app.onError(errorReply);
  return app;
}
