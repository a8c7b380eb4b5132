import { newCallId } from "./adapter.ts";
import type { Part } from "./types.ts";

/** Far past any real input, and far below what overflows the stack when it is written as JSON. */
const MAX_ARGUMENT_DEPTH = 100;
/** Some gateways keep a thought's signature in the id. */
const MAX_ID_LENGTH = 16_384;
const MAX_NAME_LENGTH = 64;

/** Every provider must accept the name when the history goes back. */
export function legalName(name: unknown): string {
  if (typeof name !== "string" || name === "") return "unnamed";
  return name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_LENGTH);
}

/**
 * A reply's parts as the rest of Holdfast relies on them, whatever the server sent: text is a string, and each call has
 * a legal name, an id of its own and arguments as text. A call that the server sent twice is there once.
 */
export function normalizeParts(parts: Part[]): Part[] {
  const ids = new Set<string>();
  const seen = new Set<string>();
  return parts.flatMap((part): Part | [] => {
    if (part.type !== "tool_call") return typeof part.text === "string" ? part : [];
    const call = { ...part, name: legalName(part.name), arguments: legalArguments(part.arguments) };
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

/** Arguments that nest too deeply are cut off there. They are then not JSON, and the tool's pipeline refuses them. */
export function legalArguments(given: unknown): string {
  const text = typeof given === "string" ? given : JSON.stringify(given ?? {});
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
