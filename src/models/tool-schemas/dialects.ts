import type { Protocol } from "../../contract/providers.ts";
import { isClaude, isGemini } from "../quirks.ts";
import type { JsonObject, ModelRequest } from "../types.ts";

/**
 * The part of JSON Schema that a provider accepts in a tool. Sending less is always safe, because a call's input is
 * validated against the tool's own schema before it runs.
 */
export interface Dialect {
  keywords: ReadonlySet<string>;
  /** Whether it follows `$ref`. If not, each reference is replaced by its target. */
  hasReferences: boolean;
  /** The names that a property may have. */
  propertyName?: RegExp;
  /** Rewrites a schema after its subschemas have been adapted. */
  finish?(schema: JsonObject): JsonObject;
}

const keywordSet = (...lists: string[]) => new Set(lists.flatMap((list) => list.split(" ")));

const SHAPE = "type description title enum properties required items anyOf minimum maximum";
const SIZES = "minLength maxLength minItems maxItems";

const STANDARD: Dialect = {
  keywords: keywordSet(
    SHAPE,
    SIZES,
    "const default examples deprecated format pattern multipleOf exclusiveMinimum exclusiveMaximum uniqueItems",
    "additionalProperties patternProperties propertyNames minProperties maxProperties prefixItems oneOf allOf not",
    "$ref $defs definitions",
  ),
  hasReferences: true,
};

const ANTHROPIC: Dialect = { ...STANDARD, propertyName: /^[a-zA-Z0-9_.-]{1,64}$/ };

const INTEGER_BOUNDS: unknown[] = [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

/** A local server compiles a schema into a grammar, and fails on a pattern or on a size in the thousands. */
const GRAMMAR: Dialect = {
  keywords: keywordSet(SHAPE, "const default additionalProperties prefixItems oneOf allOf format"),
  hasReferences: false,
  // zod gives every integer these bounds, which mean nothing to a model and take up its small window.
  finish: (schema) => Object.fromEntries(Object.entries(schema).filter(([, value]) => !INTEGER_BOUNDS.includes(value))),
};

/** Gemini takes a subset of OpenAPI's schemas: one type for each value, enums of strings only, and few formats. */
const GEMINI: Dialect = {
  keywords: keywordSet(SHAPE, SIZES, "const format oneOf"),
  hasReferences: false,
  propertyName: /^[a-zA-Z_][a-zA-Z0-9_]{0,63}$/,
  finish({ const: constant, enum: values = constant === undefined ? undefined : [constant], ...schema }) {
    const { oneOf, anyOf = oneOf, type, format, required, items, ...rest } = schema;
    const types = [type ?? []].flat();
    const [first = items ? "array" : undefined] = types.filter((name) => name !== "null");
    const choices = Array.isArray(anyOf) ? anyOf.filter((choice) => choice.type !== "null") : [];
    const isTextEnum = Array.isArray(values) && values.every((value) => typeof value === "string" && value !== "");
    const names = Array.isArray(required) ? required.filter((name) => Object.hasOwn(rest.properties ?? {}, name)) : [];
    if (type === "null") return { type };
    if (choices.length > 0 && !rest.properties)
      return choices.length === 1 ? { ...rest, ...choices[0] } : { anyOf: choices };
    return {
      ...rest,
      type: first ?? (rest.properties ? "object" : typeOfValues(values)),
      ...(types.includes("null") && { nullable: true }),
      ...(isTextEnum && { enum: values }),
      ...(format === "date-time" && { format }),
      ...(names.length > 0 && { required: names }),
      ...(first === "array" && { items }),
      ...(Array.isArray(values) &&
        !isTextEnum && { description: `${rest.description ?? ""} One of ${JSON.stringify(values)}.`.trim() }),
    };
  },
};

/** Gemini requires a type for every value, and a string can represent any other. */
const typeOfValues = (values: unknown) =>
  Array.isArray(values) && ["number", "boolean"].includes(typeof values[0]) ? typeof values[0] : "string";

export function dialectOf(protocol: Protocol, { model, tuning }: Pick<ModelRequest, "model" | "tuning">): Dialect {
  if (tuning?.isLocal) return GRAMMAR;
  if (isGemini(model)) return GEMINI;
  return protocol === "anthropic" || isClaude(model) ? ANTHROPIC : STANDARD;
}
