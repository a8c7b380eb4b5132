import type { Hono } from "hono";
import * as z from "zod";
import type { Endpoint } from "../../contract/endpoint.ts";
import { AgentName } from "../../contract/fields.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { endpoints, type Route } from "../../contract/routes.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import {
  ANONYMOUS,
  agentOf,
  authenticate,
  authorize,
  authorizeFor,
  type Call,
  ownerOfId,
  type Platform,
  parseJson,
  readBytes,
  withoutBlanks,
} from "../../core/index.ts";
import { randomId } from "../../storage/ids.ts";
import { Semaphore } from "../../storage/semaphore.ts";

export type AppEnv = { Bindings: { platform: Platform } };
export type App = Hono<AppEnv>;

const Nothing = z.strictObject({});

/** Serves an endpoint of the contract. A plain value is sent as JSON, with the endpoint's first status. */
export function addRoute(app: App, name: Route, handle: (call: never) => unknown): void {
  const endpoint: Endpoint = endpoints[name];
  const isOpen = endpoint.scopes === "open";
  const [method = "", path = ""] = name.split(" ");
  const pattern = path.replace("{path}", ":path{.+}").replace(/\/\{(\w+)\}/g, "/:$1");

  app.on(method, pattern, async ({ req, env: { platform } }) => {
    const caller = isOpen ? ANONYMOUS : await authenticate(platform, req.header("authorization"));
    authorize(caller, endpoint);
    const params: Record<string, string> = req.param();
    if (params.agent !== undefined) {
      parseOrThrow(AgentName, params.agent);
      if (!isOpen) authorizeFor(caller, params.agent);
    }

    const query = isOpen && !endpoint.query ? {} : parseOrThrow(endpoint.query ?? Nothing, withoutBlanks(req.query()));
    const maxBytes = endpoint.maxBodyBytes ?? LIMITS.bodyBytes;
    const readBody = async () => parseOrThrow(endpoint.body ?? Nothing, parseJson(await readBytes(req.raw, maxBytes)));
    async function serve() {
      const body = method === "GET" || endpoint.rawBody ? undefined : await readBody();
      // The endpoint's schemas have just validated these, but TypeScript cannot infer that through the table.
      return handle({ params, query, body, caller, platform, req } as never);
    }

    // A caller with no token must not be able to keep the others waiting.
    const reply = await (isOpen ? serve() : withMemoryFor(req.raw, serve));
    return reply instanceof Response ? reply : Response.json(reply, { status: endpoint.statuses?.[0] ?? 200 });
  });
}

/** Serves an endpoint by passing it to its agent's object. */
export function addAgentRoute(app: App, name: Route): void {
  addRoute(app, name, ({ platform, req: _, ...request }: Call<Route> & { params: { agent?: string; id?: string } }) => {
    const { agent = ownerOfId(request.caller, request.params.id ?? "") } = request.params;
    return agentOf(platform, agent).handle(name, request);
  });
}

/** A body is in memory several times over: as bytes, as text, parsed, and on its way to an object. */
const LARGE_BODIES_BYTES = 12 * MIB;
/** The longest that a request blocks others, if it waits for its run or was dropped without notice. */
const LEASE_MS = 15_000;
const POLL_MS = 25;

const memory = new Semaphore(LARGE_BODIES_BYTES);

/** Handles a request once the isolate has memory for its body. Until then the body stays unread in the connection. */
async function withMemoryFor<Result>(request: Request, handle: () => Promise<Result>): Promise<Result> {
  const amount = Number(request.headers.get("content-length"));
  if (!(amount > LIMITS.bodyBytes)) return handle();
  const key = randomId();
  while (!memory.tryAcquire(key, { amount, expiresAt: Date.now() + LEASE_MS }, Date.now()))
    await scheduler.wait(POLL_MS);
  try {
    return await handle();
  } finally {
    memory.release(key);
  }
}
