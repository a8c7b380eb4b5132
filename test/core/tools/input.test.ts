import { expect, test } from "vitest";
import { editFile } from "../../../src/core/tools/builtin/change-files.ts";
import { grepFiles } from "../../../src/core/tools/builtin/find-files.ts";
import { validateInput } from "../../../src/core/tools/input.ts";

const toolOf = (properties, more = {}) => ({ name: "act", inputSchema: { type: "object", properties }, ...more });
const valid = (tool, input) => validateInput(tool, JSON.stringify(input));

test("a schema that cannot be applied stops a call, unless the tool's server validates it", () => {
  const properties = { id: { pattern: "(?P<id>.+)" } };
  expect(() => valid(toolOf(properties), { id: "a" })).toThrow(/act did not run.*JavaScript's syntax/);
  expect(valid(toolOf(properties, { serverValidates: true }), { id: "a" })).toEqual({ id: "a" });
});

const named = { properties: { name: {} } };

test.each([
  [{ text: {} }, { text: "a", is_admin: true }, "is_admin"],
  [{}, { constructor: 1 }, "constructor"],
  [{ user: named }, { user: { name: "a", role: "admin" } }, "user/role"],
  [{ users: { items: named } }, { users: [{ name: "a" }, { Name: "b" }] }, "users/*/Name"],
  [{ user: { anyOf: [{ $ref: "#/properties/a" }, { type: "null" }] }, a: named }, { user: { role: 1 } }, "user/role"],
  [{ byId: { additionalProperties: named } }, { byId: { 7: { role: 1 } } }, "byId/7/role"],
])("with the properties %j, the input %j is refused for %s", (properties, input, place) => {
  expect(() => valid(toolOf(properties), input)).toThrow(`${place}: is not among the tool's inputs.`);
});

test.each([
  { type: "object" },
  { properties: {} },
  { ...named, additionalProperties: true },
  { ...named, required: ["role"] },
  { ...named, allOf: [{ properties: { role: {} } }] },
  { ...named, patternProperties: { "^r": {} } },
])("the schema %j has a place for a role", (user) => {
  expect(valid(toolOf({ user }), { user: { role: 1 } })).toEqual({ user: { role: 1 } });
});

test("a built-in tool takes null or an empty text for an optional input as left out", () => {
  expect(valid(grepFiles.create({}, {}), { pattern: "a", ignore_case: null, prefix: null, after: "" })).toEqual({
    pattern: "a",
  });
  const edit = { path: "a", old_text: "b", new_text: "" };
  expect(valid(editFile.create({}, {}), { ...edit, replace_all: "" })).toEqual(edit);
});
