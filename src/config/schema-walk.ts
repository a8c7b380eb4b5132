import { isJsonObject } from "../contract/json.ts";
import { alternativesOf, propertiesOf } from "../models/schema-refs.ts";
import type { JsonObject } from "../models/types.ts";
import type { KeyPath } from "./text/yaml.ts";

export function typesOf(schemas: JsonObject[]): unknown[] {
  return schemas.flatMap((schema) => schema.type ?? []);
}

/** The schemas that may apply at a path. Empty if the path is not allowed, and `{}` if it is unconstrained. */
export function schemasAt(root: JsonObject, path: KeyPath): JsonObject[] {
  let schemas = alternativesOf(root, [root]);
  for (const step of path) {
    if (schemas.length > 0) schemas = alternativesOf(root, stepInto(schemas, String(step)));
  }
  return schemas;
}

function stepInto(schemas: JsonObject[], key: string): unknown[] {
  const open = (schema: unknown) => (schema === true ? {} : schema);
  const types = typesOf(schemas);
  const named = schemas.map(propertiesOf).filter((properties) => Object.hasOwn(properties, key));
  if (named.length > 0) return named.map((properties) => open(properties[key]));
  if (types.includes("array") && key === "length") return [{ type: "integer" }];
  if (types.includes("array") && /^\d+$/.test(key))
    return schemas.map(({ items }) => (isJsonObject(items) ? items : {}));
  if (types.length > 0 && !types.includes("object")) return [];
  if (!schemas.some((schema) => schema.properties !== undefined || schema.additionalProperties !== undefined))
    return [{}];
  return schemas.map((schema) => (schema.patternProperties ? {} : open(schema.additionalProperties)));
}

export function keysAt(root: JsonObject, path: KeyPath): string[] {
  return [...new Set(schemasAt(root, path).flatMap((schema) => Object.keys(propertiesOf(schema))))];
}
