import stableStringify from "fast-json-stable-stringify";
import { LRUCache } from "lru-cache";
import type { XRefine, XSchema } from "typebox/schema";
import { isJsonObject } from "../../contract/json.ts";
import { propertiesOf, resolveRef } from "../../models/schema-refs.ts";
import type { JsonObject } from "../../models/types.ts";
import { compilePattern, type Pattern, type Spend } from "./pattern.ts";

const words = (text: string) => text.split(" ");
const SIMPLE_KEYWORDS = words(
  "type enum const format required dependentRequired minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
    "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
);
const SUBSCHEMA_KEYWORDS = words(
  "items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties " +
    "propertyNames not if then else anyOf oneOf",
);

/** A step is about as much work as testing one character against a pattern. */
const STEPS_PER_VISIT = 30;

/** An error in a schema is raised only when a value reaches that part of it. */
const failing = (message: string) => () => {
  throw new Error(message);
};

const patterns = new LRUCache<string, Pattern>({
  maxSize: 64_000,
  sizeCalculation: (_, source) => source.length + 1,
  memoMethod: (source) => compilePattern(source) ?? failing(`the pattern ${source} is not in JavaScript's syntax`),
});

/**
 * Returns an equivalent schema whose validation reports all of its work to `spend`. Keywords that could take unbounded
 * time are replaced. `keys` holds every key of the value to be validated.
 */
export function metered(root: JsonObject, { keys, spend }: { keys: Set<string>; spend: Spend }): XSchema {
  const rewritten = new Map<JsonObject, XSchema>();

  function rewrite(schema: unknown): XSchema {
    if (!isJsonObject(schema)) return schema !== false;
    const cached = rewritten.get(schema);
    if (cached) return cached;

    // References may form a cycle, so the result is cached before its parts are rewritten.
    const allOf: XSchema[] = [];
    const result = { allOf };
    rewritten.set(schema, result);
    const body = bodyOf(schema);
    const parts = [schema.allOf ?? []].flat().map(rewrite);
    if (schema.$ref !== undefined) parts.push(follow(schema.$ref));
    // `unevaluatedProperties` must see what the other parts evaluated, so they go inside the body.
    if (parts.length > 0) body.allOf = parts;
    allOf.push(meterFor(body, spend), body);
    return result;
  }

  function follow(ref: unknown): XSchema {
    const target = resolveRef(root, ref);
    return target === undefined ? onVisit(failing(`the $ref ${ref} points to nothing in it`)) : rewrite(target);
  }

  function bodyOf(schema: JsonObject): JsonObject {
    const body: JsonObject = { ...refinementsOf(schema, spend) };
    for (const [keyword, value] of Object.entries(schema)) {
      if (SIMPLE_KEYWORDS.includes(keyword)) body[keyword] = value;
      else if (SUBSCHEMA_KEYWORDS.includes(keyword))
        body[keyword] = Array.isArray(value) ? value.map(rewrite) : rewrite(value);
      else if (keyword === "dependentSchemas" || keyword === "dependencies")
        body[keyword] = Object.fromEntries(
          entriesOf(value).map(([name, needed]) => [name, Array.isArray(needed) ? needed : rewrite(needed)]),
        );
    }
    if (schema.properties ?? schema.patternProperties) body.properties = Object.fromEntries(namedIn(schema));
    return body;
  }

  /** `properties`, plus an entry for each key of the value that matches `patternProperties`. */
  function namedIn(schema: JsonObject): Map<string, XSchema> {
    const named = new Map(entriesOf(propertiesOf(schema)).map(([name, inner]) => [name, rewrite(inner)]));
    for (const [source, inner] of entriesOf(schema.patternProperties)) {
      for (const key of keys) {
        if (patterns.memo(source)(key, spend)) named.set(key, { allOf: [named.get(key) ?? true, rewrite(inner)] });
      }
    }
    return named;
  }

  return rewrite(root);
}

const entriesOf = (value: unknown) => (isJsonObject(value) ? Object.entries(value) : []);

function refinementsOf({ pattern, uniqueItems }: JsonObject, spend: Spend): XRefine {
  const refinements: XRefine["~refine"] = [];
  if (typeof pattern === "string")
    refinements.push({
      check: (value) => typeof value !== "string" || patterns.memo(pattern)(value, spend),
      error: () => `must match the pattern ${pattern}`,
    });
  if (uniqueItems === true)
    refinements.push({
      check(value) {
        if (!Array.isArray(value)) return true;
        const texts = value.map((item) => stableStringify(item));
        spend(texts.reduce((sum, text) => sum + text.length, 0));
        return new Set(texts).size === texts.length;
      },
      error: () => "must not have duplicate items",
    });
  return { "~refine": refinements };
}

/** A schema that accepts any value, unless `visit` throws. */
function onVisit(visit: (value: unknown) => void): XRefine {
  function check(value: unknown): boolean {
    visit(value);
    return true;
  }
  return { "~refine": [{ check, error: () => "" }] };
}

/** Charges for one use of `body`. Its subschemas are charged separately. */
function meterFor({ enum: options = [], const: constant = null, ...body }: JsonObject, spend: Spend): XRefine {
  const members = Object.values(body).reduce((sum: number, value) => sum + widthOf(value), 0);
  // The validator takes quadratic time over a long list of properties or alternatives.
  const steps = STEPS_PER_VISIT + members + members ** 2 / 256 + JSON.stringify([options, constant]).length / 64;
  const stepsPerCharacter = body.format ? 4 : 1 / 8;
  return onVisit((value) =>
    spend(steps + (typeof value === "string" ? value.length * stepsPerCharacter : widthOf(value) * 2)),
  );
}

function widthOf(value: unknown): number {
  return Array.isArray(value) ? value.length : isJsonObject(value) ? Object.keys(value).length : 0;
}
