import { schemaProblems } from "../../../config/json-schema/validate.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { JsonObject } from "../../../models/types.ts";

/** How often a model is told that its answer does not fit `output_schema` before the run fails. */
export const MAX_REPAIRS = 2;

export const askForJson = (schema: JsonObject): string =>
  `Your final answer is one JSON value, and nothing else. It must fit this JSON Schema:\n${JSON.stringify(schema)}`;

/** Reads an answer that has to fit a schema. */
export function readStructured(
  answer: string,
  schema: JsonObject,
  extract = findJson,
): { value: unknown } | { problem: string } {
  let value: unknown;
  try {
    value = JSON.parse(extract(answer));
  } catch (error) {
    return { problem: `It is not JSON: ${messageOf(error)}.` };
  }
  const problems = schemaProblems(schema, value);
  return problems.length > 0 ? { problem: problems.join(" ") } : { value };
}

/** How an object or an array begins, as `{name}` and `[a link]` do not. */
const OPENING = /\{\s*["}]|\[\s*(?:[[\]{"\d-]|true|false|null)/g;
const FOOTNOTE = /^\[\d+(?:, ?\d+)*\]$/;

/** Many models put a code fence around their JSON, whatever they are told. */
export const withoutFence = (answer: string): string =>
  (/^```(?:json)?(.*)```$/is.exec(answer.trim())?.[1] ?? answer).trim();

/**
 * The text of the one JSON value in an answer, without a code fence or prose around it. An answer with two values is
 * returned as it is, and so fails to parse: either of them may be a draft or a quotation.
 */
export function findJson(answer: string): string {
  const text = withoutFence(answer);
  if (isJson(text)) return text;

  const values = [...new Set(valuesIn(answer))];
  const [only, ...others] = values.length > 1 ? values.filter((value) => !FOOTNOTE.test(value)) : values;
  if (only !== undefined) return others.length === 0 ? only : text;
  // A string or a number can be distinguished from prose only by its fence.
  const parts = answer.split(/```(?:json)?/i);
  return (parts.length === 3 && parts[1]?.trim()) || text;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The outermost objects and arrays, whether or not they are valid. */
function* valuesIn(text: string): Generator<string> {
  const opening = new RegExp(OPENING);
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = endOfValue(text, match.index);
    yield text.slice(match.index, opening.lastIndex);
  }
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += char === "\\" ? 1 : 0;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}
