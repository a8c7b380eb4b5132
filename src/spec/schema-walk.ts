import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "../models/types.ts";
import type { KeyPath } from "./text/yaml.ts";

/** A JSON Schema with every alternative that it refers to or combines. */
export function alternativesOf(root: JsonObject, schemas: unknown[]): JsonObject[] {
  const found = new Set(schemas.filter(isJsonObject));
  // A Set's iterator also visits what is added meanwhile, each schema once, so references may form cycles.
  for (const { $ref, anyOf, oneOf, allOf, then, else: otherwise } of found) {
    const inner = [resolveRef(root, $ref), anyOf, oneOf, allOf, then, otherwise].flat();
    for (const schema of inner.filter(isJsonObject)) found.add(schema);
  }
  return [...found];
}

/** What a reference of the form `#/a/b` points to. */
export function resolveRef(root: JsonObject, ref: unknown): unknown {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let target: unknown = root;
  for (const segment of ref.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    target = typeof target === "object" && target && Object.hasOwn(target, key) ? Reflect.get(target, key) : undefined;
  }
  return target;
}

export function propertiesOf(schema: JsonObject): JsonObject {
  return isJsonObject(schema.properties) ? schema.properties : {};
}

export function typesOf(schemas: JsonObject[]): unknown[] {
  return schemas.flatMap((schema) => schema.type ?? []);
}

/** The schemas that the value at a path may have. None if the schema has no place for it; `{}` if it leaves it open. */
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
