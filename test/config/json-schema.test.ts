import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compilePattern } from "../../src/config/json-schema/pattern.ts";
import { validate } from "../../src/config/json-schema/validate.ts";
import { OutputSchema } from "../../src/config/keys/input-schema.ts";

const FITS = { problems: [] };
const range = (count) => Array.from({ length: count }, (_, index) => index);

/** The answer, and the steps that it took. */
function match(source, text) {
  let steps = 0;
  const matches = compilePattern(source)(text, (more) => {
    steps += more;
  });
  return { matches, steps };
}

describe("patterns", () => {
  const { source } = fc.letrec((tie) => ({
    atom: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("a", "b", ".", "[^a]", "\\s", "\\w", "😀", "\\p{L}"),
      tie("source").map((inner) => `(${inner})`),
    ),
    term: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("^", "$", "\\b", "a"),
      fc.tuple(tie("atom"), fc.constantFrom("", "*", "+?", "?", "{2}", "{1,3}")).map((parts) => parts.join("")),
      fc.tuple(fc.constantFrom("=", "!", "<=", "<!"), tie("source")).map(([kind, inner]) => `(?${kind}${inner})`),
    ),
    source: fc
      .array(fc.array(tie("term"), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
      .map((alternatives) => alternatives.map((terms) => terms.join("")).join("|")),
  }));

  test("match what JavaScript's own engine matches", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."aab \u00a0\n😀"), maxLength: 6 });
    const property = fc.asyncProperty(source, text, async (inner, text) => {
      const whole = `^(?:${inner})$`;
      expect(match(whole, text).matches).toBe(new RegExp(whole, "u").test(text));
    });
    await fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test.each([
    ["^\\d{3}\\-\\d{2}$", "123-45", "12345"],
    ["^[\\p{L}\\-.]+\\@\\\\?x$", "é-b.c@x", "a b@x"],
    ["^.{1,4000}$", "a".repeat(4000), "a".repeat(4001)],
    ["^((?!-)[a-z-]{1,63}(?<!-)\\.)+com$", "a-b.example.com", "a-.example.com"],
    ["^(?i:a)b$", "Ab", "AB"],
    ["b+c", "abbcd", "abbd"],
  ])("%s matches one text and not the other", (pattern, good, bad) => {
    expect([match(pattern, good).matches, match(pattern, bad).matches]).toEqual([true, false]);
  });

  test.each(["^([a-zA-Z0-9]+ ?)*$", "(a|a)*b", "a*a*a*b"])("%s takes steps in proportion to the text", (pattern) => {
    const [short, long] = [100, 1000].map((length) => match(pattern, `${"a".repeat(length)}!`));
    expect(long.matches).toBe(false);
    expect(long.steps).toBeLessThan(11 * short.steps);
  });
});

test("the result agrees with another validator, for any schema and value", async () => {
  const key = fc.constantFrom("a", "b", "ab");
  const { value, schema } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 1, 2.5, "a", "ab"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { noNullPrototype: true }),
    ),
    inner: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(true, false, { type: "string" }, { type: "integer" }, { $ref: "#/$defs/list" }),
      tie("schema"),
    ),
    schema: fc
      .array(
        fc.oneof(
          fc.constantFrom(["pattern", "b$"], ["uniqueItems", true], ["required", ["a"]], ["enum", [1, ["a"]]]),
          fc.tuple(fc.constantFrom("items", "not", "additionalProperties", "propertyNames"), tie("inner")),
          fc.tuple(fc.constantFrom("properties", "patternProperties"), fc.dictionary(key, tie("inner"))),
          fc.tuple(fc.constantFrom("allOf", "anyOf", "oneOf"), fc.array(tie("inner"), { minLength: 1, maxLength: 2 })),
        ),
        { maxLength: 3 },
      )
      .map(Object.fromEntries),
  }));
  const property = fc.asyncProperty(schema, value, async (keywords, value) => {
    const root = { ...keywords, $defs: { list: { type: "array", items: { $ref: "#" } } } };
    const { valid } = new Validator(JSON.parse(JSON.stringify(root)), "2020-12").validate(value);
    expect(validate(root, value).problems.length === 0).toBe(valid);
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("unevaluatedProperties sees what a $ref has evaluated", () => {
  const schema = { $ref: "#/$defs/a", unevaluatedProperties: false, $defs: { a: { properties: { a: {} } } } };
  expect(validate(schema, { a: 1 })).toEqual(FITS);
  expect(validate(schema, { a: 1, b: 2 })).not.toEqual(FITS);
});

test("a problem names its place and what would fit", () => {
  const schema = { properties: { rows: { items: { enum: ["a", "b"] } } }, additionalProperties: false };
  expect(validate(schema, { rows: ["a", "c"], more: 1 })).toEqual({
    problems: ["more: is not allowed.", 'rows/1: must be one of ["a","b"].'],
  });
});

test("thousands of objects are checked for duplicates, whatever the order of their keys", () => {
  const rows = range(30_000).map((id) => ({ id, name: "a" }));
  expect(validate({ uniqueItems: true }, rows)).toEqual(FITS);
  expect(validate({ uniqueItems: true }, [...rows, { name: "a", id: 7 }])).not.toEqual(FITS);
});

test("large values of ordinary schemas stay within the limit on work", () => {
  const kind = (name) => ({ properties: { kind: { const: name }, id: { type: "integer" } }, required: ["kind"] });
  const rows = range(1500).map((id) => ({ kind: id % 20, id }));
  expect(validate({ items: { oneOf: range(20).map(kind) } }, rows)).toEqual(FITS);
  expect(validate({ pattern: "^[^<>]*$" }, "word ".repeat(100_000))).toEqual(FITS);
});

test("a key that would make patternProperties backtrack is still validated", () => {
  const schema = { patternProperties: { "^(a+)+$": {} }, additionalProperties: false };
  expect(validate(schema, { aaa: 1 })).toEqual(FITS);
  expect(validate(schema, { [`${"a".repeat(60)}!`]: 1 }).problems).toHaveLength(1);
});

test("format: url takes a long host name", () => {
  expect(validate({ format: "url" }, `https://${"a".repeat(60)}/q3`)).toEqual(FITS);
  expect(validate({ format: "url" }, "a".repeat(60))).not.toEqual(FITS);
});

test("a schema that multiplies the work is aborted", () => {
  const twice = (next) => ({ anyOf: [{ $ref: `#/$defs/${next}` }, { $ref: `#/$defs/${next}` }] });
  const $defs = { ...Object.fromEntries(range(60).map((level) => [level, twice(level + 1)])), 60: {} };
  const tooMuch = { failure: expect.stringContaining("too much work") };
  expect(validate({ $defs, items: twice(0) }, [1])).toEqual(tooMuch);
  expect(validate({ pattern: "(?:){999999999}" }, "a")).toEqual(tooMuch);
  expect(validate({ items: { $ref: "#/items" } }, [1])).toEqual({ failure: expect.stringContaining("back to itself") });
  expect(validate({ pattern: "(a)\\1" }, "aa")).toEqual({ failure: expect.stringContaining("backreference") });
});

test("what is nested too deep is refused, as a value and as a schema", () => {
  const deep = JSON.parse(`${'{"not":'.repeat(3000)}{}${"}".repeat(3000)}`);
  expect(validate({}, deep)).toEqual({ problems: ["It is nested more than 64 deep."] });
  expect(OutputSchema.safeParse(deep).error.message).toContain("128 deep");
});

test("a pattern in another dialect, or a $ref to elsewhere, fails only the values that reach it", () => {
  const properties = { a: { pattern: "\\Ax\\Z" }, b: { $ref: "https://example.com/b" } };
  expect(validate({ properties }, { c: 1 })).toEqual(FITS);
  expect(validate({ properties }, { a: "x" })).toEqual({ failure: expect.stringContaining("JavaScript's syntax") });
  expect(validate({ properties }, { b: 1 })).toEqual({ failure: expect.stringContaining("points to nothing") });
});
