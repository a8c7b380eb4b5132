import { Validator as SchemaValidator } from "@cfworker/json-schema";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { sharedHoldfast } from "../support/holdfast.ts";
import { servedRoutes } from "./served-routes.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;
const { body: document } = await http.get("/openapi.json", { token: null });
const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);

/** The dashboard's pages. */
const NOT_THE_API = ["GET /", "GET /app", "GET /app/*"];

test("the document needs no token, and is valid OpenAPI 3.1 whose references resolve", async () => {
  const validator = new Validator();
  expect(await validator.validate(document)).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

test("it has exactly the routes that the Worker serves", async () => {
  const served = (await servedRoutes()).filter((route) => !NOT_THE_API.includes(route));
  expect(operations.map(({ route }) => route).sort()).toEqual(served.sort());
});

test("a real run fits the schema that the document gives it, nulls included", async () => {
  const run = await (await holdfast.agent()).run();
  const schema = new SchemaValidator({ $ref: "#/components/schemas/Run", components: document.components }, "2020-12");
  expect(schema.validate(run).errors).toEqual([]);
  expect(schema.validate({ ...run, usage: null }).valid).toBe(false);
});

test("a generator finds JSON first, a schema for each body, and the header that makes a start safe to repeat", () => {
  const { post } = document.paths["/v1/agents/{agent}/runs"];
  expect(Object.keys(post.responses[200].content)).toEqual(["application/json", "text/event-stream"]);
  expect(post.parameters).toContainEqual(expect.objectContaining({ name: "Idempotency-Key", in: "header" }));
  const bodies = operations.flatMap(({ requestBody, responses }) => [requestBody, ...Object.values(responses)]);
  expect(bodies.flatMap((body) => Object.values(body?.content ?? {})).filter(({ schema }) => !schema)).toEqual([]);
});
