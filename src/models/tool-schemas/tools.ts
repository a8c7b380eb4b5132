import { isJsonObject, ownValue } from "../../contract/json.ts";
import type { Protocol } from "../../contract/providers.ts";
import { parseArguments } from "../normalize.ts";
import { alternativesOf, itemSchemasOf, propertiesOf } from "../schema-refs.ts";
import type { JsonObject, ModelRequest, Part, Renames, ToolDefinition } from "../types.ts";
import { adaptSchema } from "./adapt.ts";
import { type Dialect, dialectOf } from "./dialects.ts";

interface AdaptedTools {
  dialect: Dialect;
  tools: ToolDefinition[];
  renames: Renames;
}

/** A run sends the same list with every call. */
const cache = new WeakMap<ToolDefinition[], AdaptedTools>();

export function adaptTools(protocol: Protocol, request: ModelRequest): AdaptedTools {
  const dialect = dialectOf(protocol, request);
  const cached = cache.get(request.tools);
  if (cached?.dialect === dialect) return cached;

  const renames: Renames = new Map();
  const tools = request.tools.map(({ name, description, inputSchema }) => {
    const { schema, renames: pairs } = adaptSchema(inputSchema, dialect);
    if (pairs.length > 0) renames.set(name, { schema: inputSchema, pairs });
    const legend = pairs
      .map(([original, sent]) => `\nThe input ${sent} stands for ${JSON.stringify(original)}.`)
      .join("");
    return { name, description: description.toWellFormed() + legend, inputSchema: schema };
  });
  cache.set(request.tools, { dialect, tools, renames });
  return { dialect, tools, renames };
}

/** The request with tools that its provider accepts, and with the calls in its history written to match. */
export function withAdaptedTools(protocol: Protocol, request: ModelRequest): ModelRequest {
  const { tools, renames } = adaptTools(protocol, request);
  if (renames.size === 0) return { ...request, tools };
  const messages = request.messages.map((message) =>
    message.role === "assistant" ? { ...message, parts: renameInputs(message.parts, renames, "sent") } : message,
  );
  return { ...request, tools, messages };
}

/** Renames tool call inputs to their `original` names, or to the names `sent` to the provider. */
export function renameInputs(parts: Part[], renames: Renames, to: "original" | "sent"): Part[] {
  return parts.map((part) => {
    const tool = part.type === "tool_call" && renames.get(part.name);
    const input = tool && parseArguments(part.arguments);
    if (!input) return part;
    const names = new Map(
      tool.pairs.map(([original, sent]) => [to === "original" ? sent : original, { original, sent }]),
    );

    // Only where the schema declares the name, since free-form data may have a key like it.
    const rename = (value: unknown, candidates: unknown[]): unknown => {
      if (typeof value !== "object" || value === null) return value;
      const schemas = alternativesOf(tool.schema, candidates);
      const itemSchemas = itemSchemasOf(schemas);
      if (!isJsonObject(value)) return Object.values(value).map((item) => rename(item, itemSchemas));
      const entries = Object.entries(value).map(([key, item]) => {
        const pair = names.get(key);
        const name =
          pair && schemas.some((schema) => declares(schema, pair.original)) ? pair : { original: key, sent: key };
        const propertySchemas = schemas.flatMap((schema) => schemasOfProperty(schema, name.original));
        return [name[to], rename(item, propertySchemas)];
      });
      return Object.fromEntries(entries);
    };
    return { ...part, arguments: JSON.stringify(rename(input, [tool.schema])) };
  });
}

const declares = (schema: JsonObject, name: string) =>
  Object.hasOwn(propertiesOf(schema), name) || [schema.required].flat().includes(name);

const schemasOfProperty = (schema: JsonObject, name: string): unknown =>
  ownValue(propertiesOf(schema), name) ?? [
    schema.additionalProperties,
    ...Object.values(schema.patternProperties ?? {}),
  ];
