import { isJsonObject, ownValue } from "../../contract/json.ts";
import { alternativesOf, itemSchemasOf, propertiesOf } from "../../models/schema-refs.ts";
import type { JsonObject } from "../../models/types.ts";
import { isBlank } from "./spelling.ts";

/** With any of these, a schema specifies which other keys an object may have. */
const OPENING = ["additionalProperties", "unevaluatedProperties", "patternProperties"];

/**
 * A problem for each input that the schema does not declare. JSON Schema allows those by default, and a server may act
 * on one, such as `is_admin`. An inner object whose schema names no property is free-form.
 */
export function undeclaredInputs(root: JsonObject, input: JsonObject): string[] {
  /** Takes all values at one path together, so that a long list does not walk the schema for each item. */
  function problemsAt(path: string, given: unknown[], values: unknown[]): string[] {
    const [lists, objects] = [values.filter(Array.isArray), values.filter(isJsonObject)];
    if (lists.length + objects.length === 0) return [];
    const schemas = alternativesOf(root, given);
    if (schemas.length === 0) return [];
    const declared = new Set(schemas.flatMap(namesIn));
    const isListed = path === "" ? schemas.some(({ properties }) => properties) : schemas.some(hasProperties);
    const isClosed = isListed && !schemas.some((schema) => OPENING.some((keyword) => schema[keyword]));

    const byKey = Map.groupBy(objects.flatMap(Object.entries), ([key]) => key);
    const inObjects = [...byKey].flatMap(([key, entries]) => {
      if (isClosed && !declared.has(key)) return [`${path}${key}: is not among the tool's inputs.`];
      const inner = schemas.map((schema) => ownValue(propertiesOf(schema), key) ?? schema.additionalProperties);
      return problemsAt(
        `${path}${key}/`,
        inner,
        entries.map(([, value]) => value),
      );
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
