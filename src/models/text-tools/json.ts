import { parseArguments } from "../tidy.ts";
import { legalName } from "../tool-calls.ts";
import type { ToolDefinition } from "../types.ts";

export interface TextCall {
  name: string;
  /** JSON, or else what the model wrote, which the tool's pipeline then refuses. */
  arguments: string;
}

/** What stood at some place in a text, and where that ends. Without a call, it is only text. */
export interface Found {
  call?: TextCall;
  end: number;
}

const ARGUMENT_KEYS = ["arguments", "parameters", "input"];
const CALL_KEYS = ["type", "id", "name", ...ARGUMENT_KEYS];

/** Inside `<tool_call>`, whatever follows is a call, however badly it is written. */
export function readTaggedJson(text: string, start: number): Found {
  const end = endOfObject(text, start);
  const call = toCall(text.slice(start, end));
  if (call) return { call, end };
  const closer = text.indexOf("</tool_call>", start);
  const written = text.slice(start, closer === -1 ? undefined : closer);
  return { call: { name: nameIn(written), arguments: written }, end: start + written.length };
}

/** With no tags, an answer may be JSON too. So it is a call only if it names a tool and has nothing but arguments. */
export function readBareJson(text: string, start: number, tools: ToolDefinition[]): Found {
  const end = endOfObject(text, start);
  const written = text.slice(start, end);
  const object = parseArguments(written);
  const name = object ? object.name : nameIn(written);
  if (!tools.some((tool) => tool.name === name)) return { end };
  if (!object) {
    const isCall = ARGUMENT_KEYS.some((key) => written.includes(`"${key}"`));
    return isCall ? { call: { name: legalName(name), arguments: text.slice(start) }, end: text.length } : { end };
  }
  const keys = Object.keys(object);
  const isCall = keys.every((key) => CALL_KEYS.includes(key)) && keys.some((key) => ARGUMENT_KEYS.includes(key));
  return { call: isCall ? toCall(written) : undefined, end };
}

function toCall(json: string): TextCall | undefined {
  const object = parseArguments(json);
  if (!object) return undefined;
  const { type: _, id: __, name, ...rest } = object;
  // Small models put the arguments beside the name, or write them as a string of JSON.
  const input = object.arguments ?? object.parameters ?? object.input ?? rest;
  return { name: legalName(name), arguments: typeof input === "string" ? input : JSON.stringify(input) };
}

const nameIn = (written: string) => legalName(/["']name["']\s*:\s*["']([\w-]{1,64})["']/.exec(written)?.[1]);

/** Where the object that opens at `start` closes, or else where it stops being JSON. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isQuoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isQuoted = !isQuoted;
    else if (isQuoted) {
      if (char === "\n") return at;
      if (char === "\\") at++;
    } else if (char === "<" || char === "\\") return at;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return at + 1;
  }
  return text.length;
}
