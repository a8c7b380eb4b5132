import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "./types.ts";

/** Returns the schemas plus every schema that they reference or combine. */
export function alternativesOf(root: JsonObject, schemas: unknown[]): JsonObject[] {
  const found = new Set(schemas.filter(isJsonObject));
  // Iterating a Set also visits items added during the loop, once each, so cyclic references are safe.
  for (const { $ref, anyOf, oneOf, allOf, then, else: otherwise } of found) {
    const inner = [resolveRef(root, $ref), anyOf, oneOf, allOf, then, otherwise].flat();
    for (const schema of inner.filter(isJsonObject)) found.add(schema);
  }
  return [...found];
}

/** Resolves a reference of the form `#/a/b`. */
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
