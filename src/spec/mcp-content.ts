import type { CallToolResult } from "@modelcontextprotocol/client";

/** An MCP tool's result as the model reads it, whether the Worker or a runner called the tool. */
export function textOfResult({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(textOfPart);
  // Servers are asked to repeat structured content as text, and most do.
  if (structuredContent !== undefined && !content.some(({ type }) => type === "text"))
    parts.push(JSON.stringify(structuredContent));
  return parts.join("\n") || "[The tool gave no output.]";
}

function textOfPart(part: CallToolResult["content"][number]): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `[A link to ${part.uri}]`;
  if (part.type === "resource" && "text" in part.resource) return part.resource.text;
  return `[A result of the type ${part.type} is left out, as it is not text.]`;
}
