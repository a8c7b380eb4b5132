import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { sharedHoldfast } from "../support/holdfast.ts";
import { servedRoutes } from "./served-routes.ts";

const { http } = await sharedHoldfast();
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
