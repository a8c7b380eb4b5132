import * as z from "zod";
import { KIB } from "../../contract/limits.ts";
import { resolveRef } from "../../models/schema-refs.ts";
import type { JsonObject } from "../../models/types.ts";
import { compilePattern } from "../json-schema/pattern.ts";
import { nestsDeeperThan, validate } from "../json-schema/validate.ts";
import { refineWith } from "./fields.ts";

const Type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const Count = z.int().min(0);
const Names = z.array(z.string());
const Pattern = z.string().refine((source) => compilePattern(source) !== undefined, "write a valid regular expression");

const Subschema: z.ZodType = z.lazy(() => z.union([z.boolean(), Keywords], "write a schema, such as {type: string}"));
const Subschemas = z.array(Subschema).min(1);
const SubschemasByName = z.record(z.string(), Subschema);

function each(schema: z.ZodType, keywords: string) {
  return Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, schema.optional()]));
}

/** JSON Schema 2020-12. Strict, since validators ignore unknown keywords and `maximun: 50` would silently do nothing. */
const Keywords: z.ZodType<JsonObject> = z.strictObject({
  ...each(z.union([Type, z.array(Type).min(1)]), "type"),
  ...each(z.string(), "$schema $ref $comment title description format contentEncoding contentMediaType"),
  ...each(SubschemasByName, "properties dependentSchemas $defs definitions"),
  ...each(z.record(Pattern, Subschema), "patternProperties"),
  ...each(Names, "required"),
  ...each(z.record(z.string(), Names), "dependentRequired"),
  ...each(Subschema, "items contains additionalProperties unevaluatedProperties unevaluatedItems propertyNames"),
  ...each(Subschema, "not if then else"),
  ...each(Subschemas, "allOf anyOf oneOf prefixItems"),
  ...each(z.number(), "minimum maximum exclusiveMinimum exclusiveMaximum"),
  ...each(z.number().positive(), "multipleOf"),
  ...each(Count, "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties"),
  ...each(Pattern, "pattern"),
  ...each(z.array(z.unknown()).min(1), "enum examples"),
  ...each(z.unknown(), "const default"),
  ...each(z.boolean(), "uniqueItems deprecated readOnly writeOnly"),
});

const MAX_OUTPUT_SCHEMA_CHARS = 32 * KIB;
const MAX_OUTPUT_SCHEMA_DEPTH = 128;

export const InputSchema = Keywords.superRefine(refineWith(inputProblem));

export const OutputSchema = z
  .unknown()
  .refine((schema) => !nestsDeeperThan(MAX_OUTPUT_SCHEMA_DEPTH, schema), {
    error: `write a schema that nests at most ${MAX_OUTPUT_SCHEMA_DEPTH} deep`,
    abort: true,
  })
  .refine((schema) => JSON.stringify(schema).length <= MAX_OUTPUT_SCHEMA_CHARS, "write a schema of at most 32 KiB")
  .pipe(Keywords)
  .superRefine(refineWith(problemOf));

function inputProblem(schema: JsonObject): string | undefined {
  if (schema.type === "object") return problemOf(schema);
  return "a tool's input is an object; write `type: object`, with `properties`";
}

function problemOf(schema: JsonObject): string | undefined {
  const dangling = referencesIn(schema).find((ref) => resolveRef(schema, ref) === undefined);
  if (dangling !== undefined)
    return `the $ref ${dangling} points to nothing in this schema; write it like #/$defs/name`;
  const result = validate(schema, {});
  return "failure" in result ? result.failure : undefined;
}

function referencesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === "$ref" && typeof inner === "string" ? [inner] : referencesIn(inner),
  );
}
