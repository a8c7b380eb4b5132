import type { Client, JSONRPCMessage, RequestOptions, Tool } from "@modelcontextprotocol/client";
import { quote } from "../../config/report.ts";
import { isJsonObject } from "../../contract/json.ts";

export interface ServedTools {
  tools: Tool[];
  /** The names of tools with invalid definitions, for a warning. */
  leftOut: string[];
}

/**
 * Lists a server's tools. The client rejects a whole page if one tool departs from the protocol's schema, so each is
 * reduced to the fields that Holdfast uses before the client sees it.
 */
export async function listTools(client: Client, options?: RequestOptions): Promise<ServedTools> {
  const { transport } = client;
  if (!transport) throw new Error("The connection has closed.");
  const deliver = transport.onmessage;
  const served: unknown[] = [];

  function normalize(message: JSONRPCMessage): JSONRPCMessage {
    if (!("result" in message && Array.isArray(message.result.tools))) return message;
    const { tools, nextCursor, ...rest } = message.result;
    for (const tool of tools) served.push(isJsonObject(tool) ? tool.name : undefined);
    const more = typeof nextCursor === "string" && nextCursor !== "" && { nextCursor };
    return { ...message, result: { ...rest, ...more, tools: tools.flatMap(sanitizeTool) } };
  }

  transport.onmessage = (message, extra) => deliver?.(normalize(message), extra);
  try {
    const { tools } = await client.listTools(undefined, options);
    const byName = new Map<unknown, Tool>(tools.map((tool) => [tool.name, tool]));
    const leftOut = served
      .filter((name) => !byName.has(name))
      .map((name) => (typeof name === "string" && name ? quote(name) : "one with no name"));
    return { tools: [...byName.values()], leftOut };
  } finally {
    transport.onmessage = deliver;
  }
}

function sanitizeTool(tool: unknown): object[] {
  if (!isJsonObject(tool) || typeof tool.name !== "string" || tool.name === "") return [];
  const schema = tool.inputSchema ?? {};
  if (!isJsonObject(schema) || ![schema.type ?? "object"].flat().includes("object")) return [];
  const { $schema: _, properties, required, ...keywords } = schema;
  const inputSchema = {
    ...keywords,
    type: "object",
    ...(isJsonObject(properties) && { properties }),
    ...(Array.isArray(required) && { required: required.filter((name) => typeof name === "string") }),
  };
  return [{ name: tool.name, description: typeof tool.description === "string" ? tool.description : "", inputSchema }];
}

const NAMES_SHOWN = 10;

export const leftOutWarning = (server: string, leftOut: string[]): string =>
  `These tools of ${server} are left out, as their definitions are not valid: ${leftOut.slice(0, NAMES_SHOWN).join(", ")}`;
