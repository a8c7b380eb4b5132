import type { CallToolResult } from "@modelcontextprotocol/client";

/** One part of an MCP tool's result as the model reads it, whether the Worker or a runner called the tool. */
export function textOfPart(part: CallToolResult["content"][number]): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `[A link to ${part.uri}]`;
  if (part.type === "resource" && "text" in part.resource) return part.resource.text;
  return `[A result of the type ${part.type} is left out, as it is not text.]`;
}
