import { parseArguments } from "../normalize.ts";
import { sanitizeToolName } from "../tool-calls.ts";
import type { ToolDefinition } from "../types.ts";

export interface TextCall {
  name: string;
  /** JSON, or the model's malformed text, which the tool pipeline then rejects. */
  arguments: string;
}

/** A parsed span of text and its end index. `call` is absent if the span is ordinary text. */
export interface ParseResult {
  call?: TextCall;
  end: number;
}

const ARGUMENT_KEYS = ["arguments", "parameters", "input"];
const CALL_KEYS = ["type", "id", "name", ...ARGUMENT_KEYS];

/** Inside `<tool_call>`, whatever follows is a call, however badly it is written. */
export function readTaggedJson(text: string, start: number): ParseResult {
  const end = endOfObject(text, start);
  const call = toCall(text.slice(start, end));
  if (call) return { call, end };
  const closer = text.indexOf("</tool_call>", start);
  const source = text.slice(start, closer === -1 ? undefined : closer);
  return { call: { name: extractName(source), arguments: source }, end: start + source.length };
}

/** Untagged JSON may be an answer, so it is a call only if it has just a tool's name and arguments. */
export function readUntaggedJson(text: string, start: number, tools: ToolDefinition[]): ParseResult {
  const end = endOfObject(text, start);
  const source = text.slice(start, end);
  const object = parseArguments(source);
  const name = object ? object.name : extractName(source);
  if (!tools.some((tool) => tool.name === name)) return { end };
  if (!object) {
    const isCall = ARGUMENT_KEYS.some((key) => source.includes(`"${key}"`));
    return isCall
      ? { call: { name: sanitizeToolName(name), arguments: text.slice(start) }, end: text.length }
      : { end };
  }
  const keys = Object.keys(object);
  const isCall = keys.every((key) => CALL_KEYS.includes(key)) && keys.some((key) => ARGUMENT_KEYS.includes(key));
  return { call: isCall ? toCall(source) : undefined, end };
}

function toCall(json: string): TextCall | undefined {
  const object = parseArguments(json);
  if (!object) return undefined;
  const { type: _, id: __, name, ...rest } = object;
  // Small models put the arguments beside the name, or write them as a string of JSON.
  const input = object.arguments ?? object.parameters ?? object.input ?? rest;
  return { name: sanitizeToolName(name), arguments: typeof input === "string" ? input : JSON.stringify(input) };
}

const extractName = (source: string) => sanitizeToolName(/["']name["']\s*:\s*["']([\w-]{1,64})["']/.exec(source)?.[1]);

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
