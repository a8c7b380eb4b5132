import type { Context, Hono } from "hono";
import * as z from "zod";
import type { Caller } from "../../contract/access.ts";
import type { Endpoint, ParamNames } from "../../contract/endpoint.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { AgentName } from "../../contract/fields.ts";
import { LIMITS } from "../../contract/limits.ts";
import { endpoints, type Route, type Routes } from "../../contract/routes.ts";
import { parseOrRefuse } from "../../contract/validation.ts";
import { authenticate, authorize, authorizeFor, NOBODY } from "../../core/auth/callers.ts";
import { parseJson, readBytes } from "../../core/http/body.ts";
import { isOwnGoal } from "../../features/goals/coordinator.ts";
import { ownerOf } from "../../storage/ids.ts";
import { agentOf, type Env } from "../env.ts";
import { withRoomFor } from "./admission.ts";

export type App = Hono<{ Bindings: Env }>;

type Parsed<R extends Route, Part extends "query" | "body" | "reply"> =
  Routes[R] extends Record<Part, z.ZodType> ? z.output<Routes[R][Part]> : never;

/** A request that has passed its endpoint's scopes, limits and schemas. */
export interface Call<R extends Route> {
  params: Record<ParamNames<R>, string>;
  query: Parsed<R, "query">;
  body: Parsed<R, "body">;
  caller: Caller;
  env: Env;
  context: Context<{ Bindings: Env }>;
}

type Reply<R extends Route> = Parsed<R, "reply"> | Response;

const Nothing = z.strictObject({});

/** Serves an endpoint of the contract. A plain value is sent as JSON, with the endpoint's first status. */
export function route<R extends Route>(
  app: App,
  name: R,
  handle: (call: Call<R>) => Reply<R> | Promise<Reply<R>>,
): void {
  const endpoint: Endpoint = endpoints[name];
  const [method = "", path = ""] = name.split(" ");
  const pattern = path.replace("{path}", ":path{.+}").replace(/\/\{(\w+)\}/g, "/:$1");

  app.on(method, pattern, async (context) => {
    const { req, env } = context;
    const caller = endpoint.scopes === "open" ? NOBODY : await authenticate(env, req.header("authorization"));
    authorize(caller, endpoint);
    const params: Record<string, string> = req.param();
    if (params.agent !== undefined) checkAgent(caller, params.agent, endpoint);

    const query =
      endpoint.scopes === "open" && !endpoint.query
        ? {}
        : parseOrRefuse(endpoint.query ?? Nothing, withoutBlanks(req.query()));
    const maxBytes = endpoint.maxBodyBytes ?? LIMITS.bodyBytes;
    const readBody = async () => parseOrRefuse(endpoint.body ?? Nothing, parseJson(await readBytes(req.raw, maxBytes)));
    async function serve() {
      const body = method === "GET" || endpoint.rawBody ? undefined : await readBody();
      // The endpoint's own schemas have just checked these; the compiler cannot follow that through the table.
      return handle({ params, query, body, caller, env, context } as Call<R>);
    }

    // A caller with no token must not be able to keep the others waiting.
    const reply = await (endpoint.scopes === "open" ? serve() : withRoomFor(req.raw, serve));
    return reply instanceof Response ? reply : Response.json(reply, { status: endpoint.statuses?.[0] ?? 200 });
  });
}

function checkAgent(caller: Caller, agent: string, { scopes }: Endpoint): void {
  parseOrRefuse(AgentName, agent);
  if (scopes !== "open") authorizeFor(caller, agent);
}

/** `?agent=&status=` filters nothing. */
export const withoutBlanks = (query: Record<string, string | undefined>) =>
  Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ""));

/** The object of the agent that a run's or an approval's id names, if the caller may see that agent. */
export function ownerOfId({ env, caller }: Pick<Call<Route>, "env" | "caller">, id: string) {
  const agent = ownerOf(id);
  if (agent === id || !AgentName.safeParse(agent).success)
    throw new HoldfastError("not_found", "Nothing has that id. Use an id as the API gave it.");
  if (caller.agents && !isOwnGoal(caller, id)) authorizeFor(caller, agent);
  return () => agentOf(env, agent);
}
