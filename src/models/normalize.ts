import { isJsonObject } from "../contract/json.ts";
import { createIdMap, type IdMap, idFormatOf, PORTABLE_IDS } from "./call-ids.ts";
import { isMistral } from "./quirks.ts";
import { sanitizeToolName } from "./tool-calls.ts";
import type { JsonObject, Message, ModelRequest, Part } from "./types.ts";

/** Placeholder for blank text. Dropping the message instead would change whose turn it is. */
export const BLANK = "(empty)";

const ACKNOWLEDGEMENT: Message = { role: "assistant", parts: [{ type: "text", text: "I have the results." }] };

export const isBlank = (text: string) => !/\S/.test(text);

/** Drops blank blocks and repairs lone surrogates. */
export const normalizeSystem = (system: string[]) =>
  system.filter((text) => !isBlank(text)).map((text) => text.toWellFormed());

/**
 * Removes what some providers reject: blank text, lone surrogates, empty or adjacent assistant turns, unsigned or
 * trailing thinking, and invalid or duplicate ids. Each message depends only on earlier ones, so the provider's prompt
 * cache keeps hitting.
 */
export function normalizeMessages({ messages, model, tuning }: ModelRequest, { isChat = false } = {}): Message[] {
  const ids = createIdMap(isChat || tuning?.isLocal ? idFormatOf(model) : PORTABLE_IDS);
  const normalized: Message[] = [];
  for (const message of messages) {
    switch (message.role) {
      case "user":
        normalized.push({ ...message, text: isBlank(message.text) ? BLANK : message.text.toWellFormed() });
        break;
      case "tool":
        normalized.push({ ...message, callId: ids.forResult(message.callId ?? ""), text: message.text.toWellFormed() });
        break;
      case "assistant": {
        const parts = normalizeTurn(message, ids);
        const previous = normalized.at(-1);
        if (previous?.role === "assistant") previous.parts.push(...parts);
        else if (parts.length > 0) normalized.push({ role: "assistant", parts });
      }
    }
  }
  return tuning?.isLocal || isMistral(model) ? alternateRoles(normalized) : normalized;
}

/** Many chat templates, and Mistral's API, refuse a user's message that follows another one or a tool's result. */
function alternateRoles(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const previous = turns.at(-1);
    if (message.role === "user" && previous?.role === "user") {
      const media = [...(previous.media ?? []), ...(message.media ?? [])];
      turns[turns.length - 1] = { role: "user", text: `${previous.text}\n\n${message.text}`, media };
    } else if (message.role === "user" && previous?.role === "tool") turns.push(ACKNOWLEDGEMENT, message);
    else turns.push(message);
  }
  return turns;
}

/** Parses a call's arguments. Returns null unless they are a JSON object, the only form that servers accept. */
export function parseArguments(text: string): JsonObject | null {
  try {
    const input: unknown = JSON.parse(text);
    return isJsonObject(input) ? input : null;
  } catch {
    return null;
  }
}

/** A model can write a lone surrogate as an escape, which providers reject when it is sent back. */
const ESCAPED_SURROGATE = /\\ud[89a-f]/i;

/** A call's input as JSON text that every provider accepts. */
export function argumentsText(text: string): string {
  const input = parseArguments(text);
  if (!input) return "{}";
  return ESCAPED_SURROGATE.test(text) ? JSON.stringify(input, wellFormed) : text.toWellFormed();
}

function wellFormed(_: string, value: unknown): unknown {
  if (!isJsonObject(value)) return typeof value === "string" ? value.toWellFormed() : value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), item]));
}

function normalizeTurn({ parts, isForeign }: Message & { role: "assistant" }, ids: IdMap): Part[] {
  const kept = parts.flatMap((part): Part | [] => {
    switch (part.type) {
      case "text":
        return isBlank(part.text) ? [] : { ...part, text: part.text.toWellFormed() };
      case "thinking":
        return part.raw ? part : [];
      default: {
        const name = sanitizeToolName(part.name);
        return { ...part, name, id: ids.forCall({ id: part.id ?? "", name, isForeign: isForeign ?? false }) };
      }
    }
  });
  return kept.slice(0, kept.findLastIndex(({ type }) => type !== "thinking") + 1);
}
