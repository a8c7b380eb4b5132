import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Endpoint } from "../contract/endpoint.ts";
import { ErrorObject } from "../contract/fields.ts";
import { endpoints } from "../contract/routes.ts";

const METHODS = ["get", "post", "put", "patch", "delete"] as const;
const json = (schema: z.ZodType) => ({ "application/json": { schema } });

/** The OpenAPI document, made from the contract's table. Its generator is loaded only when someone asks for it. */
export async function openApiDocument() {
  const { OpenAPIHono } = await import("@hono/zod-openapi");
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const [route, endpoint] of Object.entries(endpoints))
    app.openAPIRegistry.registerPath(describe(route, endpoint));
  return app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Holdfast", version: "1" } });
}

function describe(
  route: string,
  { summary, scopes, query, body, reply, statuses = [200], produces = [] }: Endpoint,
): RouteConfig {
  const [verb = "", path = ""] = route.split(" ");
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const content = {
    ...(reply && json(reply)),
    ...Object.fromEntries(produces.map((type) => [type, { schema: z.string() }])),
  };
  return {
    method: z.enum(METHODS).parse(verb.toLowerCase()),
    path,
    summary,
    description:
      scopes === "open"
        ? "Needs no token."
        : `Needs one of the scopes: ${[...new Set([...scopes, "admin"])].join(", ")}.`,
    security: scopes === "open" ? [] : [{ token: [] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query,
      body: body && { required: true, content: json(body) },
    },
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, { description: "Success", content }])),
      default: {
        description: "An error, whose message says what to do",
        content: json(z.object({ error: ErrorObject })),
      },
    },
  };
}
