import { isJsonObject } from "../../contract/json.ts";
import type { Protocol } from "../../contract/providers.ts";
import { parseArguments } from "../tidy.ts";
import type { ModelRequest, Part, Renames, ToolDefinition } from "../types.ts";
import { adaptSchema } from "./adapt.ts";
import { type Dialect, dialectOf } from "./dialects.ts";

interface AdaptedTools {
  dialect: Dialect;
  tools: ToolDefinition[];
  renames: Renames;
}

/** A run sends the same list with every call. */
const adapted = new WeakMap<ToolDefinition[], AdaptedTools>();

export function adaptTools(protocol: Protocol, request: ModelRequest): AdaptedTools {
  const dialect = dialectOf(protocol, request);
  const known = adapted.get(request.tools);
  if (known?.dialect === dialect) return known;

  const renames: Renames = new Map();
  const tools = request.tools.map(({ name, description, inputSchema }) => {
    const { schema, renames: pairs } = adaptSchema(inputSchema, dialect);
    if (pairs.length > 0) renames.set(name, pairs);
    const legend = pairs.map(([own, sent]) => `\nThe input ${sent} stands for ${JSON.stringify(own)}.`).join("");
    return { name, description: description.toWellFormed() + legend, inputSchema: schema };
  });
  adapted.set(request.tools, { dialect, tools, renames });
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

/** Gives the inputs of tool calls their `own` names, or those that the provider was `sent`. */
export function renameInputs(parts: Part[], renames: Renames, to: "own" | "sent"): Part[] {
  return parts.map((part) => {
    const pairs = part.type === "tool_call" && renames.get(part.name);
    const input = pairs && parseArguments(part.arguments);
    if (!input) return part;
    const names = new Map(pairs.map(([own, sent]) => (to === "own" ? [sent, own] : [own, sent])));
    return { ...part, arguments: JSON.stringify(renameKeys(input, names)) };
  });
}

function renameKeys(value: unknown, names: Map<string, string>): unknown {
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, names));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [names.get(key) ?? key, renameKeys(item, names)]);
  return Object.fromEntries(entries);
}
