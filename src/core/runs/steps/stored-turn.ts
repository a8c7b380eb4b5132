import { nestsDeeperThan } from "../../../config/json-schema/validate.ts";
import { isJsonObject } from "../../../contract/json.ts";
import { sanitizeArguments, sanitizeToolName } from "../../../models/tool-calls.ts";
import type { Part } from "../../../models/types.ts";

/** Far deeper than any provider's own blocks, and far short of what overflows the stack when it is serialised. */
const MAX_RAW_DEPTH = 256;

/**
 * A stored turn's parts, in the shape that their type promises. Release 0.1.0 stored whatever a provider sent, such as
 * a call with no name or id, and steps are never edited. A well-formed part comes back as it is, and every call keeps
 * its position, which its result refers to.
 */
export function readParts(stored: unknown): Part[] {
  const parts = Array.isArray(stored) ? stored.filter(isJsonObject) : [];
  return parts.flatMap(({ raw, ...part }, position): Part | [] => {
    const kept = isJsonObject(raw) && !nestsDeeperThan(MAX_RAW_DEPTH, raw) ? { ...part, raw } : part;
    switch (part.type) {
      case "text":
      case "thinking":
        return { ...kept, type: part.type, text: typeof part.text === "string" ? part.text : "" };
      case "tool_call": {
        const id = typeof part.id === "string" ? part.id : `call_${position}`;
        const name = sanitizeToolName(part.name);
        return { ...kept, type: part.type, id, name, arguments: sanitizeArguments(part.arguments) };
      }
      default:
        return [];
    }
  });
}
