import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "./types.ts";

// Providers enforce only part of JSON Schema, and answer 400 to the rest. So they are sent the answer's shape alone:
// the prompt states the whole schema, and the answer is checked against all of it here.

/** Well inside what providers compile into a grammar. The depth also ends a schema that refers to itself. */
const MAX_DEPTH = 8;
const MAX_NODES = 400;

/** With one of these, the keywords that are sent could forbid an answer that the schema asks for. */
const UNSENDABLE = [
  "allOf",
  "if",
  "patternProperties",
  "prefixItems",
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
];

export interface Shape {
  schema: JsonObject;
  /** How many properties may be left out, and how many values may be of several types. */
  optional: number;
  unions: number;
}

/** The shape of an answer, with references filled in and objects closed. Undefined if no provider could take it. */
export function shapeOf(root: JsonObject): Shape | undefined {
  const counts = { optional: 0, unions: 0 };
  let nodes = 0;

  function visit(node: unknown, depth: number): JsonObject | undefined {
    if (!isJsonObject(node) || depth > MAX_DEPTH || ++nodes > MAX_NODES) return undefined;
    if (UNSENDABLE.some((keyword) => keyword in node)) return undefined;
    const choices = node.anyOf ?? node.oneOf;
    if ((node.$ref || choices) && (node.properties || node.items || node.required)) return undefined;
    if (typeof node.$ref === "string") return visit(definitionOf(root, node.$ref), depth + 1);

    const values = "const" in node ? [node.const] : node.enum;
    const kinds = Array.isArray(choices)
      ? choices.map((choice) => visit(choice, depth + 1))
      : Array.isArray(values)
        ? literals(values)
        : [node.type].flat().map((type) => typed(type, node, depth));
    if (kinds.length === 0 || kinds.includes(undefined)) return undefined;
    if (kinds.length > 1) counts.unions++;
    const described = typeof node.description === "string" && { description: node.description };
    return { ...(kinds.length > 1 ? { anyOf: kinds } : kinds[0]), ...described };
  }

  function literals(values: unknown[]): (JsonObject | undefined)[] {
    nodes += values.length;
    if (nodes > MAX_NODES) return [];
    return [...new Set(values.map(typeOf))].map((type) => {
      if (type === "object") return undefined;
      return type === "null" ? { type } : { type, enum: values.filter((value) => typeOf(value) === type) };
    });
  }

  function typed(type: unknown, node: JsonObject, depth: number): JsonObject | undefined {
    if (type === "object") return closed(node, depth);
    if (type !== "array") return typeof type === "string" ? { type } : undefined;
    const items = visit(node.items, depth + 1);
    return items && { type, items };
  }

  function closed(node: JsonObject, depth: number): JsonObject | undefined {
    const required: unknown[] = Array.isArray(node.required) ? node.required : [];
    const entries = Object.entries(isJsonObject(node.properties) ? node.properties : {});
    const isListed = (name: unknown) => entries.some(([listed]) => listed === name);
    const wantsOthers = node.additionalProperties || Number(node.minProperties) > entries.length;
    if (entries.length === 0 || wantsOthers || !required.every(isListed)) return undefined;

    const properties = entries.map(([name, property]) => [name, visit(property, depth + 1)]);
    if (properties.some(([, property]) => !property)) return undefined;
    counts.optional += entries.length - new Set(required).size;
    return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
  }

  const schema = visit(root, 0);
  return schema?.type === "object" ? { schema, ...counts } : undefined;
}

/** OpenAI enforces a schema only if every property is required. It takes any other as advice. */
export const asOpenAiFormat = ({ schema, optional }: Shape) => ({ name: "answer", schema, strict: optional === 0 });

const typeOf = (value: unknown) => (value === null ? "null" : typeof value);

function definitionOf(root: JsonObject, ref: string): unknown {
  const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(ref) ?? [];
  const definitions = root[section];
  return isJsonObject(definitions) ? definitions[name] : undefined;
}
