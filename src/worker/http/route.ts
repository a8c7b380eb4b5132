import type { Hono } from "hono";
import * as z from "zod";
import type { Caller } from "../../contract/access.ts";
import type { Endpoint } from "../../contract/endpoint.ts";
import { AgentName } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { endpoints, type Route } from "../../contract/routes.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  agentOf,
  authenticate,
  authorize,
  authorizeFor,
  type Call,
  NOBODY,
  ownerOfId,
  type Platform,
  parseJson,
  readBytes,
  withoutBlanks,
} from "../../core/index.ts";
import { withMemoryFor } from "./admission.ts";

export type AppEnv = { Bindings: { platform: Platform } };
export type App = Hono<AppEnv>;

const Nothing = z.strictObject({});

/** Serves an endpoint of the contract. A plain value is sent as JSON, with the endpoint's first status. */
export function addRoute(app: App, name: Route, handle: (call: never) => unknown): void {
  const endpoint: Endpoint = endpoints[name];
  const [method = "", path = ""] = name.split(" ");
  const pattern = path.replace("{path}", ":path{.+}").replace(/\/\{(\w+)\}/g, "/:$1");

  app.on(method, pattern, async ({ req, env: { platform } }) => {
    const caller = endpoint.scopes === "open" ? NOBODY : await authenticate(platform, req.header("authorization"));
    authorize(caller, endpoint);
    const params: Record<string, string> = req.param();
    if (params.agent !== undefined) checkAgent(caller, params.agent, endpoint);

    const query =
      endpoint.scopes === "open" && !endpoint.query
        ? {}
        : parseOrThrow(endpoint.query ?? Nothing, withoutBlanks(req.query()));
    const maxBytes = endpoint.maxBodyBytes ?? LIMITS.bodyBytes;
    const readBody = async () => parseOrThrow(endpoint.body ?? Nothing, parseJson(await readBytes(req.raw, maxBytes)));
    async function serve() {
      const body = method === "GET" || endpoint.rawBody ? undefined : await readBody();
      // The endpoint's schemas have just validated these, but TypeScript cannot infer that through the table.
      return handle({ params, query, body, caller, platform, req } as never);
    }

    // A caller with no token must not be able to keep the others waiting.
    const reply = await (endpoint.scopes === "open" ? serve() : withMemoryFor(req.raw, serve));
    return reply instanceof Response ? reply : Response.json(reply, { status: endpoint.statuses?.[0] ?? 200 });
  });
}

function checkAgent(caller: Caller, agent: string, { scopes }: Endpoint): void {
  parseOrThrow(AgentName, agent);
  if (scopes !== "open") authorizeFor(caller, agent);
}

/** Serves an endpoint by passing it to its agent's object. */
export function addAgentRoute(app: App, name: Route): void {
  addRoute(app, name, ({ platform, req: _, ...request }: Call<Route> & { params: { agent?: string; id?: string } }) => {
    const { agent = ownerOfId(request.caller, request.params.id ?? "") } = request.params;
    return agentOf(platform, agent).handle(name, request);
  });
}
