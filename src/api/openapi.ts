import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Endpoint } from "../contract/endpoint.ts";
import { ErrorObject } from "../contract/fields.ts";
import { protocolEndpoints } from "../contract/protocols.ts";
import { endpoints } from "../contract/routes.ts";

const METHODS = ["get", "post", "put", "patch", "delete"] as const;
const ErrorReply = z.object({ error: ErrorObject });
const json = (schema: z.ZodType) => ({ "application/json": { schema } });

/** The OpenAPI document, made from the contract's table. Its generator is loaded only when someone asks for it. */
export async function openApiDocument() {
  const { OpenAPIHono } = await import("@hono/zod-openapi");
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const [route, endpoint] of Object.entries(endpoints))
    app.openAPIRegistry.registerPath(describe(route, endpoint));
  return app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Holdfast", version: "1", license: { name: "MIT" } },
    servers: [{ url: "/" }],
  });
}

function describe(route: string, endpoint: Endpoint): RouteConfig {
  const {
    summary,
    scopes,
    query,
    body,
    rawBody,
    reply,
    error = ErrorReply,
    statuses = [200],
    produces = [],
  } = endpoint;
  const [verb = "", path = ""] = route.split(" ");
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const content = {
    ...(reply && json(reply)),
    ...Object.fromEntries(
      produces.map((type) => [type, { schema: type.endsWith("/json") ? z.unknown() : z.string() }]),
    ),
  };
  const takes = body ? json(body) : rawBody && { "application/octet-stream": { schema: z.string() } };
  const success = (status: number) => ({ description: "Success", ...(status !== 204 && { content }) });
  return {
    method: z.enum(METHODS).parse(verb.toLowerCase()),
    path,
    // From the route alone, so that a generated client's names never change.
    operationId: route.toLowerCase().replaceAll("{", "by_").replaceAll("}", "").replace(/\W+/g, "_"),
    tags: [route in protocolEndpoints ? "protocols" : tagOf(path)],
    summary,
    description: accessTo(endpoint),
    security: scopes === "open" ? [] : [{ token: [] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query,
      body: takes && { required: true, content: takes },
    },
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, success(status)])),
      default: { description: "An error, whose message says what to do", content: json(error) },
    },
  };
}

/** Resources too small for a heading of their own, under the one that they belong to. */
const GROUPS = {
  access: ["me", "tokens", "secrets", "audit"],
  files: ["commits", "versions", "changes", "export", "uploads", "imported-runs"],
  memory: ["notes", "search", "skills", "documents"],
  money: ["budget", "budgets", "costs"],
  proposals: ["dreams"],
  runs: ["helpers", "delegations", "events", "remote-calls"],
  schedules: ["timers"],
  settings: ["pause", "resume"],
  webhooks: ["deliveries"],
};

/** `runs`, for /v1/runs/{id}/events and /v1/agents/{agent}/runs alike. */
function tagOf(path: string): string {
  if (path.startsWith("/hooks/")) return "webhooks";
  const [, resource = "service"] = /^\/v1(?:\/agents\/\{agent\}(?!\/pause|\/resume))?\/([\w-]+)/.exec(path) ?? [];
  return Object.entries(GROUPS).find(([, members]) => members.includes(resource))?.[0] ?? resource;
}

function accessTo({ scopes, fleetWide }: Endpoint): string {
  if (scopes === "open") return "Needs no token.";
  const confinement = fleetWide ? " A token that is confined to some agents is refused." : "";
  return `Needs one of the scopes: ${[...new Set([...scopes, "admin"])].join(", ")}.${confinement}`;
}
