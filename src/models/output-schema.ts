import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "./types.ts";

// Providers support only part of JSON Schema and return 400 for the rest, so they are sent only the answer's shape. The
// prompt states the full schema, and Holdfast validates the answer against it.

/** Well below what providers can compile into a grammar. The depth limit also stops recursive schemas. */
const MAX_DEPTH = 8;
const MAX_NODES = 400;

/** If a schema uses one of these, its simplified shape could forbid a valid answer. */
const UNSUPPORTED_KEYWORDS = [
  "allOf",
  "if",
  "patternProperties",
  "prefixItems",
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
];

export interface OutputShape {
  schema: JsonObject;
  /** The number of optional properties, and of values that have several types. */
  optional: number;
  unions: number;
}

/** Simplifies a schema, inlining references and closing objects. Undefined if no provider would accept it. */
export function toOutputShape(root: JsonObject): OutputShape | undefined {
  const counts = { optional: 0, unions: 0 };
  let nodes = 0;

  function visit(node: unknown, depth: number): JsonObject | undefined {
    if (!isJsonObject(node) || depth > MAX_DEPTH || ++nodes > MAX_NODES) return undefined;
    if (UNSUPPORTED_KEYWORDS.some((keyword) => keyword in node)) return undefined;
    const choices = node.anyOf ?? node.oneOf;
    if ((node.$ref || choices) && (node.properties || node.items || node.required)) return undefined;
    if (typeof node.$ref === "string") return visit(definitionOf(root, node.$ref), depth + 1);

    const values = "const" in node ? [node.const] : node.enum;
    const kinds = Array.isArray(choices)
      ? choices.map((choice) => visit(choice, depth + 1))
      : Array.isArray(values)
        ? visitLiterals(values)
        : [node.type].flat().map((type) => visitType(type, node, depth));
    if (kinds.length === 0 || kinds.includes(undefined)) return undefined;
    if (kinds.length > 1) counts.unions++;
    const described = typeof node.description === "string" && { description: node.description };
    return { ...(kinds.length > 1 ? { anyOf: kinds } : kinds[0]), ...described };
  }

  function visitLiterals(values: unknown[]): (JsonObject | undefined)[] {
    nodes += values.length;
    if (nodes > MAX_NODES) return [];
    return [...new Set(values.map(typeOf))].map((type) => {
      if (type === "object") return undefined;
      return type === "null" ? { type } : { type, enum: values.filter((value) => typeOf(value) === type) };
    });
  }

  function visitType(type: unknown, node: JsonObject, depth: number): JsonObject | undefined {
    if (type === "object") return visitObject(node, depth);
    if (type !== "array") return typeof type === "string" ? { type } : undefined;
    const items = visit(node.items, depth + 1);
    return items && { type, items };
  }

  function visitObject(node: JsonObject, depth: number): JsonObject | undefined {
    const required: unknown[] = Array.isArray(node.required) ? node.required : [];
    const entries = Object.entries(isJsonObject(node.properties) ? node.properties : {});
    const isListed = (name: unknown) => entries.some(([listed]) => listed === name);
    const allowsExtra = node.additionalProperties || Number(node.minProperties) > entries.length;
    if (entries.length === 0 || allowsExtra || !required.every(isListed)) return undefined;

    const properties = entries.map(([name, property]) => [name, visit(property, depth + 1)]);
    if (properties.some(([, property]) => !property)) return undefined;
    counts.optional += entries.length - new Set(required).size;
    return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
  }

  const schema = visit(root, 0);
  return schema?.type === "object" ? { schema, ...counts } : undefined;
}

/** OpenAI enforces a schema only if every property is required. Otherwise it treats it as a hint. */
export const asOpenAiFormat = ({ schema, optional }: OutputShape) => ({
  name: "answer",
  schema,
  strict: optional === 0,
});

const typeOf = (value: unknown) => (value === null ? "null" : typeof value);

function definitionOf(root: JsonObject, ref: string): unknown {
  const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(ref) ?? [];
  const definitions = root[section];
  return isJsonObject(definitions) ? definitions[name] : undefined;
}
