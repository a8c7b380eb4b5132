import { PROBLEMS_SHOWN, validate } from "../../config/json-schema/validate.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { isJsonObject, ownValue } from "../../contract/json.ts";
import { alternativesOf, itemSchemasOf, propertiesOf } from "../../models/schema-refs.ts";
import type { JsonObject } from "../../models/types.ts";
import { isBlank } from "./rules.ts";
import type { Tool } from "./tool.ts";

/** The arguments that a model wrote, for display: parsed if they parse, else as they are. */
export function displayInput(written: string): unknown {
  try {
    return JSON.parse(written || "{}");
  } catch {
    return written;
  }
}

export function validateInput(tool: Tool, written: string): JsonObject {
  const refuse = (problem: string) =>
    new HoldfastError("invalid_tool_input", `${problem} Call ${tool.name} again with input that fits its schema.`);
  let parsed: unknown;
  try {
    parsed = JSON.parse(written || "{}");
  } catch (error) {
    throw refuse(`The input is not JSON: ${messageOf(error)}.`);
  }
  if (!isJsonObject(parsed)) throw refuse("The input is not a JSON object.");
  const input = Object.fromEntries(Object.entries(parsed).filter(([key, value]) => !tool.ignores?.(key, value)));
  const result = validate(tool.inputSchema, input);
  if ("failure" in result && !tool.serverValidates)
    throw new HoldfastError(
      "tool_failed",
      `${tool.name} did not run. Its schema cannot be applied: ${result.failure}.`,
    );
  if ("problems" in result && result.problems.length > 0) throw refuse(result.problems.join(" "));
  const undeclared = undeclaredInputs(tool.inputSchema, input);
  if (undeclared.length > 0) throw refuse(undeclared.slice(0, PROBLEMS_SHOWN).join(" "));
  const inexact = findInexact(input);
  if (inexact !== undefined)
    throw refuse(`A number near ${inexact} is too large to pass on exactly; write it as a string.`);
  return input;
}

/** A number that parsing has changed, as it does a 64-bit id. From 1e21 up, a number is a measure and not an id. */
export function isInexact(value: unknown): boolean {
  if (typeof value !== "number") return false;
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21);
}

function findInexact(value: unknown): unknown {
  if (typeof value === "object" && value !== null) return Object.values(value).map(findInexact).find(isInexact);
  return isInexact(value) ? value : undefined;
}

/** With any of these, a schema specifies which other keys an object may have. */
const OPEN_KEYWORDS = ["additionalProperties", "unevaluatedProperties", "patternProperties"];

/**
 * A problem for each input that the schema does not declare. JSON Schema allows those by default, and a server may act
 * on one, such as `is_admin`. An inner object whose schema names no property is free-form.
 */
function undeclaredInputs(root: JsonObject, input: JsonObject): string[] {
  /** Takes all values at one path together, so that a long list does not walk the schema for each item. */
  function problemsAt(path: string, given: unknown[], values: unknown[]): string[] {
    const [lists, objects] = [values.filter(Array.isArray), values.filter(isJsonObject)];
    if (lists.length + objects.length === 0) return [];
    const schemas = alternativesOf(root, given);
    if (schemas.length === 0) return [];
    const declared = new Set(schemas.flatMap(namesIn));
    const isListed = path === "" ? schemas.some(({ properties }) => properties) : schemas.some(hasProperties);
    const isClosed = isListed && !schemas.some((schema) => OPEN_KEYWORDS.some((keyword) => schema[keyword]));

    const byKey = Map.groupBy(objects.flatMap(Object.entries), ([key]) => key);
    const inObjects = [...byKey].flatMap(([key, entries]) => {
      if (isClosed && !declared.has(key)) return [`${path}${key}: is not among the tool's inputs.`];
      const inner = schemas.map((schema) => ownValue(propertiesOf(schema), key) ?? schema.additionalProperties);
      const nested = entries.map(([, value]) => value);
      return problemsAt(`${path}${key}/`, inner, nested);
    });
    const ofItems = itemSchemasOf(schemas);
    return [...inObjects, ...problemsAt(`${path}*/`, ofItems, lists.flat())];
  }
  return problemsAt("", [root], [input]);
}

const hasProperties = (schema: JsonObject) => Object.keys(propertiesOf(schema)).length > 0;

const namesIn = (schema: JsonObject): unknown[] => [Object.keys(propertiesOf(schema)), schema.required].flat();

/** The input, with the defaults that the schema gives for the inputs that it leaves out. */
export function withDefaults(schema: JsonObject, input: JsonObject): JsonObject {
  const defaults = Object.entries(propertiesOf(schema)).flatMap(([key, property]) => {
    const value = alternativesOf(schema, [property]).find((option) => !isBlank(option.default))?.default;
    return value === undefined ? [] : [[key, value]];
  });
  return { ...Object.fromEntries(defaults), ...input };
}
