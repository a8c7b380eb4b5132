import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { isJsonObject } from "../../contract/json.ts";

/** An MCP tool's result as the model reads it, whether the Worker or a runner called the tool. */
export function textOfResult({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(textOfPart);
  if (structuredContent !== undefined && structuredContent !== null && !repeats(parts, structuredContent))
    parts.push(JSON.stringify(structuredContent));
  return parts.join("\n") || "[The tool gave no output.]";
}

/** Servers are asked to repeat structured content as text. Most do, but some write only a summary there. */
function repeats(texts: string[], data: unknown): boolean {
  if (texts.some((text) => encodes(text, data))) return true;
  // Python's servers wrap a value that is not an object in `result`, and give each item of a list its own text.
  if (!isJsonObject(data) || Object.keys(data).join() !== "result") return false;
  const items = Array.isArray(data.result) ? data.result : [data.result];
  return (
    texts.some((text) => encodes(text, data.result)) ||
    (items.length > 0 && items.every((item, index) => encodes(texts[index] ?? "", item)))
  );
}

function encodes(text: string, value: unknown): boolean {
  try {
    return text === value || isDeepStrictEqual(JSON.parse(text), value);
  } catch {
    return false;
  }
}

function textOfPart(part: CallToolResult["content"][number]): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `[A link to ${part.uri}]`;
  if (part.type === "resource" && "text" in part.resource) return part.resource.text;
  return `[A result of the type ${part.type} is left out, as it is not text.]`;
}
