import { isJsonObject } from "../../contract/json.ts";
import { sanitizeToolName } from "../tool-calls.ts";
import type { ToolDefinition } from "../types.ts";
import type { ParseResult } from "./json.ts";

const FUNCTION = /<function=([^<>\n]{0,200})>/y;
/** A value ends only where the next tag follows, so it may quote `</parameter>`. */
const PARAMETER =
  /\s*<parameter=([^<>\n]{1,200})>(?:\r?\n)?(.*?)(?:\r?\n)?<\/parameter>(?=\s*<(?:parameter=|\/function>))/sy;
const CLOSER = /\s*<\/function>/y;

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Reads `<function=NAME><parameter=KEY>VALUE</parameter></function>`. A malformed call consumes the rest of the text. */
export function readXml(text: string, start: number, tools: ToolDefinition[]): ParseResult {
  const head = matchAt(FUNCTION, text, start);
  const name = sanitizeToolName(unquoted(head?.[1] ?? ""));
  const { properties } = tools.find((tool) => tool.name === name)?.inputSchema ?? {};
  const input = new Map<string, unknown>();
  let at = start + (head?.[0].length ?? 0);
  for (let match = matchAt(PARAMETER, text, at); match; match = matchAt(PARAMETER, text, at)) {
    const key = unquoted(match[1] ?? "");
    input.set(key, typedValue(match[2] ?? "", isJsonObject(properties) ? properties[key] : undefined));
    at += match[0].length;
  }
  const closer = matchAt(CLOSER, text, at);
  if (!closer) return { call: { name, arguments: text.slice(start) }, end: text.length };
  return { call: { name, arguments: JSON.stringify(Object.fromEntries(input)) }, end: at + closer[0].length };
}

const unquoted = (name: string) => name.trim().replace(/^["'](.*)["']$/, "$1");

/** The format has no quotes, so only the schema distinguishes the string "42" from the number. */
function typedValue(text: string, schema: unknown): unknown {
  if (acceptsString(schema)) return text;
  try {
    return JSON.parse(/^\s*(true|false)\s*$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

function acceptsString(schema: unknown): boolean {
  if (!isJsonObject(schema)) return false;
  const choices = [schema.anyOf, schema.oneOf].flat();
  const isTextEnum = Array.isArray(schema.enum) && schema.enum.every((value) => typeof value === "string");
  return [schema.type].flat().includes("string") || isTextEnum || choices.some(acceptsString);
}
