import { isJsonObject } from "../../contract/json.ts";
import type { JsonObject } from "../../models/types.ts";

// Clients generate their schemas, with Pydantic, zod or an OpenAPI tool, in several dialects.

const words = (list: string) => new Set(list.split(" "));

const SUBSCHEMA_KEYWORDS = words(
  "items prefixItems contains additionalProperties unevaluatedProperties unevaluatedItems propertyNames not if then else allOf anyOf oneOf",
);
const SCHEMA_MAP_KEYWORDS = words("properties patternProperties dependentSchemas $defs definitions");
const OTHER_KEYWORDS = words(
  "$ref type enum const default examples title description format contentEncoding contentMediaType deprecated readOnly writeOnly " +
    "required dependentRequired minProperties maxProperties minItems maxItems minContains maxContains uniqueItems " +
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern",
);
/** Annotations from OpenAPI and common generators. They constrain nothing. */
const ANNOTATION =
  /^(x-.*|\$schema|\$comment|\$?id|discriminator|examples?|externalDocs|xml|propertyOrdering|contentSchema)$/;

/**
 * Converts a schema to an equivalent in JSON Schema 2020-12. An unknown keyword is either dropped, since validators
 * ignore it, or kept for the check that reports typos.
 */
export function toJsonSchema(schema: JsonObject, unknownKeywords: "drop" | "keep"): JsonObject {
  const convert = (inner: unknown): unknown =>
    Array.isArray(inner) ? inner.map(convert) : isJsonObject(inner) ? toJsonSchema(inner, unknownKeywords) : inner;

  const { nullable, ...keywords } = upgradeKeywords(schema);
  const entries = Object.entries(keywords).flatMap(([key, value]) => {
    if (SUBSCHEMA_KEYWORDS.has(key)) return [[key, convert(value)]];
    if (SCHEMA_MAP_KEYWORDS.has(key) && isJsonObject(value))
      return [[key, Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, convert(inner)]))]];
    const isKnown = OTHER_KEYWORDS.has(key) || SCHEMA_MAP_KEYWORDS.has(key);
    const isKept = isKnown || (unknownKeywords === "keep" && !ANNOTATION.test(key));
    return isKept && !(key === "examples" && !(Array.isArray(value) && value.length > 0)) ? [[key, value]] : [];
  });
  const converted: JsonObject = Object.fromEntries(entries);
  return nullable === true ? orNull(converted) : converted;
}

/** Rewrites the forms of drafts 4 to 7 and OpenAPI 3.0. */
function upgradeKeywords({ additionalItems, dependencies, components, ...schema }: JsonObject): JsonObject {
  if (Array.isArray(schema.items)) {
    if (schema.items.length > 0) schema.prefixItems = schema.items;
    schema.items = additionalItems ?? true;
  }
  for (const [exclusive, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (schema[exclusive] === true) schema[exclusive] = schema[bound];
    if (schema[exclusive] === false || schema[exclusive] === undefined) delete schema[exclusive];
  }
  if (isJsonObject(dependencies)) {
    const entries = Object.entries(dependencies);
    schema.dependentRequired = Object.fromEntries(entries.filter(([, value]) => Array.isArray(value)));
    schema.dependentSchemas = Object.fromEntries(entries.filter(([, value]) => !Array.isArray(value)));
  }
  if (isJsonObject(components) && isJsonObject(components.schemas)) schema.$defs ??= components.schemas;
  if (typeof schema.$ref === "string") schema.$ref = schema.$ref.replace(/^#\/components\/schemas\//, "#/$defs/");
  return schema;
}

/** Definitions stay at the top level, since references point there. */
function orNull({ $defs, definitions, ...schema }: JsonObject): JsonObject {
  return {
    anyOf: [schema, { type: "null" }],
    ...($defs !== undefined && { $defs }),
    ...(definitions !== undefined && { definitions }),
  };
}
