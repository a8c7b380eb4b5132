import { schemaProblems } from "../../../config/json-schema/validate.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { JsonObject } from "../../../models/types.ts";
import { findJson } from "./find-json.ts";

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
