import { isJsonObject } from "../../contract/json.ts";
import { resolveRef } from "../schema-refs.ts";
import type { JsonObject } from "../types.ts";
import type { Dialect } from "./dialects.ts";

/** Beyond either limit, the rest of a schema is sent as "any value". This also stops recursive schemas. */
const MAX_DEPTH = 16;
const MAX_NODES = 2000;
const MAX_NAME_LENGTH = 60;

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const CHOICES = ["oneOf", "anyOf"];
/** Every provider refuses these at the top of a tool's schema. */
const NOT_AT_ROOT = [...CHOICES, "allOf", "$ref", "enum", "const", "not", "items"];
/** Regular expressions differ between languages, and providers refuse one that theirs cannot compile. */
const UNPORTABLE_PATTERN = /\(\?[<=!]|\\[pPk1-9]/;
const DEFINITION = /^#\/(\$defs|definitions)\/[^/]+$/;

export interface AdaptedSchema {
  schema: JsonObject;
  /** Pairs of a property's original name and the name sent to the provider. */
  renames: [string, string][];
}

/** Rewrites a tool's schema into one that the provider accepts. A schema that it accepts already stays as it is. */
export function adaptSchema(root: JsonObject, dialect: Dialect): AdaptedSchema {
  const renames = new Map<string, string>();
  const expanding = new Set<unknown>(["#"]);
  let nodes = 0;

  function visit(node: unknown, depth: number): JsonObject {
    const source = isJsonObject(node) && depth <= MAX_DEPTH && ++nodes <= MAX_NODES ? node : {};
    const { $ref, ...rest } = source;
    const target = resolve(root, $ref);
    if (target && !(dialect.hasReferences && DEFINITION.test(String($ref)))) {
      if (expanding.has($ref)) return visit({ type: target.type, ...rest }, depth);
      expanding.add($ref);
      const expanded = visit({ ...target, ...rest }, depth + 1);
      expanding.delete($ref);
      return expanded;
    }
    const merged = dialect.keywords.has("allOf") ? rest : mergeAllOf(rest, root);
    const entries = Object.entries(target ? source : merged)
      .filter(([keyword]) => dialect.keywords.has(keyword))
      .map(([keyword, value]) => [keyword, adaptKeyword(keyword, value, depth + 1)]);
    const schema: JsonObject = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    const tuple = dialect.keywords.has("prefixItems") ? undefined : merged.prefixItems;
    if ([schema.type].flat().includes("array")) schema.items ??= visit({ anyOf: tuple }, depth);
    return dialect.finish?.(schema) ?? schema;
  }

  /** Undefined for a value that is not valid for its keyword in JSON Schema 2020-12. */
  function adaptKeyword(keyword: string, value: unknown, depth: number): unknown {
    const visitEntries = (rename: (name: string) => string) =>
      isJsonObject(value)
        ? Object.fromEntries(Object.entries(value).map(([name, inner]) => [rename(name), visit(inner, depth)]))
        : undefined;
    switch (keyword) {
      case "properties":
        return visitEntries(sentName);
      case "patternProperties":
      case "$defs":
      case "definitions":
        return visitEntries(String);
      case "items":
        return visit(Array.isArray(value) ? { anyOf: value } : value, depth);
      case "additionalProperties":
        return typeof value === "boolean" ? value : visit(value, depth);
      case "propertyNames":
      case "not":
        return visit(value, depth);
      case "anyOf":
      case "oneOf":
      case "allOf":
      case "prefixItems":
        return Array.isArray(value) && value.length > 0 ? value.map((inner) => visit(inner, depth)) : undefined;
      case "required":
        return Array.isArray(value) ? [...new Set(value.map(String))].map(sentName) : undefined;
      default:
        return adaptPlainKeyword(keyword, value);
    }
  }

  function sentName(name: string): string {
    if (!dialect.propertyName || dialect.propertyName.test(name)) return name;
    const existing = renames.get(name);
    if (existing) return existing;
    const sanitized = name
      .replace(/\W/g, "_")
      .replace(/^(?=\d|$)/, "_")
      .slice(0, MAX_NAME_LENGTH);
    const taken = JSON.stringify([root, ...renames.values()]);
    let sent = sanitized;
    for (let serial = 2; taken.includes(`"${sent}"`); serial++) sent = `${sanitized}_${serial}`;
    renames.set(name, sent);
    return sent;
  }

  return { schema: visit(asPlainObject(root), 0), renames: [...renames] };
}

function adaptPlainKeyword(keyword: string, value: unknown): unknown {
  if (keyword === "type") return [value].flat().every((type) => TYPES.includes(String(type))) ? value : undefined;
  if (keyword === "enum" || keyword === "examples") return Array.isArray(value) && value.length > 0 ? value : undefined;
  if (keyword === "pattern" && UNPORTABLE_PATTERN.test(String(value))) return undefined;
  if (/^(min|max|exclusive|multiple)/.test(keyword)) return typeof value === "number" ? value : undefined;
  if (["description", "title", "format", "pattern"].includes(keyword))
    return typeof value === "string" ? value.toWellFormed() : undefined;
  return value;
}

/** The target of a reference inside the same schema. */
function resolve(root: JsonObject, reference: unknown): JsonObject | undefined {
  const node = resolveRef(root, reference);
  return isJsonObject(node) ? node : undefined;
}

const requiredOf = ({ required }: JsonObject): unknown[] => (Array.isArray(required) ? required : []);

const branchesOf = (list: unknown, root: JsonObject): JsonObject[] =>
  [list]
    .flat()
    .filter(isJsonObject)
    .map((branch) => ({ ...resolve(root, branch.$ref), ...branch, $ref: undefined }));

function mergeAllOf({ allOf, ...schema }: JsonObject, root: JsonObject): JsonObject {
  const parts = [...branchesOf(allOf, root), schema];
  const merged: JsonObject = Object.assign({}, ...parts);
  if (parts.length === 1 || !merged.properties) return merged;
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  return { ...merged, properties, required: parts.flatMap(requiredOf) };
}

/** Flattens the root to one object. A union of objects becomes all their properties, described in a sentence. */
function asPlainObject(root: JsonObject): JsonObject {
  const base = mergeAllOf({ ...resolve(root, root.$ref), ...root }, root);
  const choices = CHOICES.flatMap((keyword) => branchesOf(base[keyword], root));
  const plain = Object.fromEntries(Object.entries(base).filter(([keyword]) => !NOT_AT_ROOT.includes(keyword)));
  if (choices.length === 0) return { ...plain, type: "object", properties: plain.properties ?? {} };

  const sets = choices.map(requiredOf).filter((names) => names.length > 0);
  const rule =
    sets.length === choices.length ? `Give one of: ${sets.map((names) => names.join(" and ")).join("; or ")}.` : "";
  const description = `${base.description ?? ""} ${rule}`.trim();
  const properties = { ...unionOf(choices), ...Object(base.properties) };
  return { ...plain, type: "object", ...(description && { description }), properties };
}

/** Merges the objects' properties. A property with several schemas becomes an `anyOf`. */
function unionOf(objects: JsonObject[]): JsonObject {
  const entries = objects.flatMap(({ properties }) => (isJsonObject(properties) ? Object.entries(properties) : []));
  const merged = [...Map.groupBy(entries, ([name]) => name)].map(([name, group]) => {
    const variants = [...new Map(group.map(([, variant]) => [JSON.stringify(variant), variant])).values()];
    return [name, variants.length === 1 ? variants[0] : { anyOf: variants }];
  });
  return Object.fromEntries(merged);
}
