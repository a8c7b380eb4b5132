import { newCallId } from "./adapter.ts";
import type { Part } from "./types.ts";

/** Far deeper than any real input, and far below the depth at which `JSON.stringify` overflows the stack. */
const MAX_ARGUMENT_DEPTH = 100;
/** Some gateways put a thinking signature in the id. */
const MAX_ID_LENGTH = 16_384;
const MAX_NAME_LENGTH = 64;

/** Returns a name that every provider accepts when the history is sent back. */
export function sanitizeToolName(name: unknown): string {
  if (typeof name !== "string" || name === "") return "unnamed";
  return name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_LENGTH);
}

/**
 * Enforces what the rest of Holdfast assumes, whatever the server sent: text is a string, and each call has a valid
 * name, a unique id and arguments as text. Drops calls that the server sent twice.
 */
export function normalizeParts(parts: Part[]): Part[] {
  const ids = new Set<string>();
  const seen = new Set<string>();
  return parts.flatMap((part): Part | [] => {
    if (part.type !== "tool_call") return typeof part.text === "string" ? part : [];
    const call = { ...part, name: sanitizeToolName(part.name), arguments: sanitizeArguments(part.arguments) };
    if (!isUsableId(call.id)) return { ...call, id: newCallId() };

    const fingerprint = JSON.stringify([call.id, call.name, call.arguments]);
    if (seen.has(fingerprint)) return [];
    seen.add(fingerprint);
    if (ids.has(call.id)) call.id = newCallId();
    ids.add(call.id);
    return call;
  });
}

const isUsableId = (id: unknown) => typeof id === "string" && id.length <= MAX_ID_LENGTH && /^[!-~]+$/.test(id);

/** Truncates arguments that nest too deeply. The result is invalid JSON, which the tool pipeline rejects. */
export function sanitizeArguments(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value ?? {});
  let depth = 0;
  let isQuoted = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isQuoted = !isQuoted;
    else if (isQuoted) at += char === "\\" ? 1 : 0;
    else if (char === "}" || char === "]") depth--;
    else if ((char === "{" || char === "[") && ++depth > MAX_ARGUMENT_DEPTH) return text.slice(0, at);
  }
  return text;
}
