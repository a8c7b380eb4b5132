import * as z from "zod";
import type { Endpoint } from "../../contract/endpoint.ts";
import { ErrorObject } from "../../contract/fields.ts";
import { protocolEndpoints } from "../../contract/protocols.ts";
import { endpoints } from "../../contract/routes.ts";
import { lazily } from "../../storage/database.ts";

const ErrorReply = z.object({ error: ErrorObject }).meta({ id: "ErrorReply" });
const json = (schema: object) => ({ "application/json": { schema } });

const STRING = { type: "string" };
const BINARY = { schema: { type: "string", format: "binary" } };
const BYTES = { "application/octet-stream": BINARY };

/** The OpenAPI document, generated from the contract's endpoints on first use. */
export const openApiDocument = lazily(makeDocument);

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
  const { summary, scopes, query, body, rawBody, reply } = endpoint;
  const { error = ErrorReply, statuses = [200], otherReplies = {}, produces = [] } = endpoint;
  const [, path = ""] = route.split(" ");
  const pathNames = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => name);
  const inPath = pathNames.map((name) => ({ name, in: "path", required: true, schema: STRING }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, field]) => ({
    name,
    in: "query",
    required: !z.safeParse(field, undefined).success,
    schema: components.schemaOf(field, "input"),
  }));
  const takes = body ? json(components.schemaOf(body, "input")) : rawBody && BYTES;
  // Generators read the first media type that they know, so JSON comes first.
  const content = {
    ...(reply && json(components.schemaOf(reply, "output"))),
    ...Object.assign({}, ...produces.map(contentOf)),
  };
  const success = (status: number) => ({
    description: "Success",
    ...(status !== 204 && !(status === 202 && !reply) && { content }),
  });
  const response = (schema: z.ZodType, description = schema.description ?? "") => ({
    description,
    content: json(components.schemaOf(schema, "output")),
  });
  const otherResponses = Object.entries(otherReplies).map(([status, schema]) => [status, response(schema)]);
  return {
    // From the route alone, so that a generated client's names never change.
    operationId: route.toLowerCase().replaceAll("{", "by_").replaceAll("}", "").replace(/\W+/g, "_"),
    tags: [route in protocolEndpoints ? "protocols" : tagOf(path)],
    summary,
    description: accessTo(endpoint),
    security: scopes === "open" ? [] : [{ token: [] }],
    parameters: [...inPath, ...inQuery, ...headersOf(route, endpoint)],
    requestBody: takes && { required: true, content: takes },
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, success(status)])),
      ...Object.fromEntries(otherResponses),
      default: response(error, "An error, whose message says what to do"),
    },
  };
}

function contentOf(type: string): object {
  // For a stream, a schema would describe each event.
  if (type === "application/json" || type === "text/event-stream") return { [type]: { schema: {} } };
  if (type.startsWith("text/") || type === "application/jsonl") return { [type]: { schema: STRING } };
  // Some generators recognize bytes only as application/octet-stream.
  return { [type]: BINARY, ...BYTES };
}

function headersOf(route: string, { scopes, summary, statuses, produces }: Endpoint) {
  const header = (name: string, description: string) => ({ name, in: "header", description, schema: STRING });
  if (route === "GET /v1/runs/{id}/events") return [header("Last-Event-ID", "Resumes after this event")];
  const startsWork =
    statuses?.includes(202) || produces?.includes("text/event-stream") || summary.includes("Idempotency-Key");
  const takesKey = startsWork && route.startsWith("POST") && route !== "POST /mcp" && scopes !== "open";
  return takesKey
    ? [header("Idempotency-Key", "A request that is sent again with the same key starts nothing new")]
    : [];
}

/** Resources that are too small for their own tag, by the tag that they are listed under. */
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

/** A document's named schemas. OpenAPI 3.1 takes JSON Schema as zod writes it, but keeps definitions in one place. */
class Components {
  readonly schemas: Record<string, object> = {};
  #count = 0;

  /** The schema of a request or a reply. A field with a default differs between them, so they get different names. */
  schemaOf(schema: z.core.$ZodType, io: "input" | "output"): object {
    const position = this.#count++;
    // Zod generates a name for a recursive schema, and always the same one.
    const nameOf = (id: string) => (id.startsWith("__") ? `Inner${position}${id}` : io === "input" ? `${id}Input` : id);
    // Wrapped, so that a named schema is a reference at the top too.
    const written = z.toJSONSchema(z.object({ schema }), {
      io,
      unrepresentable: "any",
      override({ jsonSchema }) {
        // A reply may gain fields.
        if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        // Few tools read `prefixItems`, and `maxItems` already closes a tuple.
        if (jsonSchema.items === false && jsonSchema.prefixItems) {
          jsonSchema.items = { anyOf: jsonSchema.prefixItems.filter((item) => typeof item === "object") };
          delete jsonSchema.prefixItems;
        }
      },
    });
    const { properties, $defs = {} } = JSON.parse(JSON.stringify(written), (key, value) =>
      key === "$ref" && typeof value === "string"
        ? `#/components/schemas/${nameOf(value.replace("#/$defs/", ""))}`
        : value,
    );
    for (const [id, definition] of Object.entries<object>($defs)) this.schemas[nameOf(id)] = definition;
    return properties.schema;
  }
}
