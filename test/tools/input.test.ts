import { expect, test } from "vitest";
import { validInput } from "../../src/tools/input.ts";

const toolOf = (properties, more = {}) => ({ name: "act", inputSchema: { type: "object", properties }, ...more });
const valid = (tool, input) => validInput(tool, JSON.stringify(input));

test("a schema that cannot be applied stops a call, unless the tool's server validates it", () => {
  const properties = { id: { pattern: "(?P<id>.+)" } };
  expect(() => valid(toolOf(properties), { id: "a" })).toThrow(/act did not run.*JavaScript's syntax/);
  expect(valid(toolOf(properties, { serverValidates: true }), { id: "a" })).toEqual({ id: "a" });
});
