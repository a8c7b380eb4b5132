import { isJsonObject } from "../contract/json.ts";
import type { JsonObject, Message, Part } from "./types.ts";

/** The narrowest of the providers' rules for a tool call's id. */
const MAX_ID_LENGTH = 40;
const ILLEGAL_IN_ID = /[^a-zA-Z0-9_-]/g;

/** Stands in for text that must be sent, since leaving the message out would change whose turn it is. */
export const BLANK = "(empty)";

export const isBlank = (text: string) => !/\S/.test(text);

/** The system prompt's blocks that say anything. */
export const tidySystem = (system: string[]) =>
  system.filter((text) => !isBlank(text)).map((text) => text.toWellFormed());

/**
 * The history without what some provider refuses: blank text, half a surrogate pair, empty or adjacent model turns,
 * thinking that is unsigned or leads to nothing, and ids that are illegal or repeated. A message depends only on those
 * before it, so the provider's cache keeps hitting.
 */
export function tidyMessages(messages: Message[]): Message[] {
  const ids = createIdBook();
  const tidy: Message[] = [];
  for (const message of messages) {
    switch (message.role) {
      case "user":
        tidy.push({ ...message, text: isBlank(message.text) ? BLANK : message.text.toWellFormed() });
        break;
      case "tool":
        tidy.push({ ...message, callId: ids.answer(message.callId), text: message.text.toWellFormed() });
        break;
      case "assistant": {
        const parts = tidyParts(message.parts, ids.issue);
        const previous = tidy.at(-1);
        if (previous?.role === "assistant") previous.parts.push(...parts);
        else if (parts.length > 0) tidy.push({ role: "assistant", parts });
      }
    }
  }
  return tidy;
}

/** A call's input, or null unless the model wrote a JSON object. Servers refuse a history with anything else. */
export function parseArguments(text: string): JsonObject | null {
  try {
    const input: unknown = JSON.parse(text);
    return isJsonObject(input) ? input : null;
  } catch {
    return null;
  }
}

export const argumentsText = (text: string) => (parseArguments(text) ? text.toWellFormed() : "{}");

function tidyParts(parts: Part[], issueId: (id: string) => string): Part[] {
  const kept = parts.flatMap((part): Part | [] => {
    switch (part.type) {
      case "text":
        return isBlank(part.text) ? [] : { ...part, text: part.text.toWellFormed() };
      case "thinking":
        return part.raw ? part : [];
      default:
        return { ...part, id: issueId(part.id) };
    }
  });
  return kept.slice(0, kept.findLastIndex(({ type }) => type !== "thinking") + 1);
}

/** Gives each call an id of its own, and each result the id of the oldest unanswered call that it names. */
function createIdBook() {
  const issued = new Set<string>();
  const unanswered = new Map<string, string[]>();
  return {
    issue(original: string): string {
      const legal = original.replace(ILLEGAL_IN_ID, "_").slice(0, MAX_ID_LENGTH) || "call";
      let id = legal;
      for (let serial = issued.size; issued.has(id); serial++) {
        id = `${legal.slice(0, MAX_ID_LENGTH - `_${serial}`.length)}_${serial}`;
      }
      issued.add(id);
      unanswered.set(original, [...(unanswered.get(original) ?? []), id]);
      return id;
    },
    answer: (original: string): string => unanswered.get(original)?.shift() ?? original,
  };
}
