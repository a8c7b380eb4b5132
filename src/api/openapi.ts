import * as z from "zod";
import type { Endpoint } from "../contract/endpoint.ts";
import { ErrorObject } from "../contract/fields.ts";
import { protocolEndpoints } from "../contract/protocols.ts";
import { endpoints } from "../contract/routes.ts";
import { Components } from "./openapi-schemas.ts";

const ErrorReply = z.object({ error: ErrorObject }).meta({ id: "ErrorReply" });
const json = (schema: object) => ({ "application/json": { schema } });

let made: object | undefined;

/** The OpenAPI document. It is made from the contract's table when someone first asks for it, and then kept. */
export const openApiDocument = () => (made ??= makeDocument());

function makeDocument() {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const [route, endpoint] of Object.entries(endpoints)) {
    const [method = "", path = ""] = route.split(" ");
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(route, endpoint, components) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Holdfast", version: "1", license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: "/" }],
    paths,
    components: { schemas: components.schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function describe(route: string, endpoint: Endpoint, components: Components) {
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
  const [, path = ""] = route.split(" ");
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, field]) => ({
    name,
    in: "query",
    required: !z.safeParse(field, undefined).success,
    schema: components.schemaOf(field, "input"),
  }));
  const takes = body ? json(components.schemaOf(body, "input")) : rawBody && { "application/octet-stream": {} };
  const content = {
    ...Object.fromEntries(produces.map((type) => [type, {}])),
    ...(reply && json(components.schemaOf(reply, "output"))),
  };
  const success = (status: number) => ({ description: "Success", ...(status !== 204 && { content }) });
  return {
    // From the route alone, so that a generated client's names never change.
    operationId: route.toLowerCase().replaceAll("{", "by_").replaceAll("}", "").replace(/\W+/g, "_"),
    tags: [route in protocolEndpoints ? "protocols" : tagOf(path)],
    summary,
    description: accessTo(endpoint),
    security: scopes === "open" ? [] : [{ token: [] }],
    parameters: [...inPath, ...inQuery],
    requestBody: takes && { required: true, content: takes },
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, success(status)])),
      default: {
        description: "An error, whose message says what to do",
        content: json(components.schemaOf(error, "output")),
      },
    },
  };
}

/** Resources too small for a heading of their own, under the one that they belong to. */
const GROUPS = {
  access: ["me", "tokens", "secrets", "audit"],
  backup: ["restore"],
  files: ["commits", "versions", "changes", "compare", "export", "uploads", "imported-runs"],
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
