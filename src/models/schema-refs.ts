import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "./types.ts";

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

export const itemSchemasOf = (schemas: JsonObject[]): unknown[] =>
  schemas.flatMap(({ items, prefixItems }) => [items, prefixItems].flat());
