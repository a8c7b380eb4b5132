import { isJsonObject } from "../contract/json.ts";
import { createIdMap, idFormatOf, PORTABLE_IDS } from "./call-ids.ts";
import { isMistral } from "./quirks.ts";
import { legalName } from "./tool-calls.ts";
import type { JsonObject, Message, ModelRequest, Part } from "./types.ts";

/** Stands in for text that must be sent, since leaving the message out would change whose turn it is. */
export const BLANK = "(empty)";

const ACKNOWLEDGEMENT: Message = { role: "assistant", parts: [{ type: "text", text: "I have the results." }] };

export const isBlank = (text: string) => !/\S/.test(text);

/** The system prompt's blocks that say anything. */
export const tidySystem = (system: string[]) =>
  system.filter((text) => !isBlank(text)).map((text) => text.toWellFormed());

/**
 * The history without what some provider refuses: blank text, half a surrogate pair, empty or adjacent model turns,
 * thinking that is unsigned or leads to nothing, and ids that are illegal or repeated. A message depends only on those
 * before it, so the provider's cache keeps hitting.
 */
export function tidyMessages({ messages, model, tuning }: ModelRequest, { isChat = false } = {}): Message[] {
  const ids = createIdMap(isChat || tuning?.isLocal ? idFormatOf(model) : PORTABLE_IDS);
  const tidy: Message[] = [];
  for (const message of messages) {
    switch (message.role) {
      case "user":
        tidy.push({ ...message, text: isBlank(message.text) ? BLANK : message.text.toWellFormed() });
        break;
      case "tool":
        tidy.push({ ...message, callId: ids.answer(message.callId ?? ""), text: message.text.toWellFormed() });
        break;
      case "assistant": {
        const parts = tidyParts(message, ids);
        const previous = tidy.at(-1);
        if (previous?.role === "assistant") previous.parts.push(...parts);
        else if (parts.length > 0) tidy.push({ role: "assistant", parts });
      }
    }
  }
  return tuning?.isLocal || isMistral(model) ? alternating(tidy) : tidy;
}

/** Many chat templates, and Mistral's API, refuse a user's message that follows another one or a tool's result. */
function alternating(messages: Message[]): Message[] {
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

/** A call's input, or null unless the model wrote a JSON object. Servers refuse a history with anything else. */
export function parseArguments(text: string): JsonObject | null {
  try {
    const input: unknown = JSON.parse(text);
    return isJsonObject(input) ? input : null;
  } catch {
    return null;
  }
}

/** A model can write half a surrogate pair as an escape, which providers refuse when it comes back. */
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

function tidyParts({ parts, isForeign }: Message & { role: "assistant" }, ids: ReturnType<typeof createIdMap>): Part[] {
  const kept = parts.flatMap((part): Part | [] => {
    switch (part.type) {
      case "text":
        return isBlank(part.text) ? [] : { ...part, text: part.text.toWellFormed() };
      case "thinking":
        return part.raw ? part : [];
      default: {
        const name = legalName(part.name);
        return { ...part, name, id: ids.issue({ id: part.id ?? "", name, isForeign: isForeign ?? false }) };
      }
    }
  });
  return kept.slice(0, kept.findLastIndex(({ type }) => type !== "thinking") + 1);
}
