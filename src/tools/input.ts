import { Validator } from "@cfworker/json-schema";
import { HoldfastError, messageOf } from "../contract/errors.ts";
import { isJsonObject } from "../contract/json.ts";
import type { JsonObject } from "../models/types.ts";
import type { Tool } from "./tool.ts";

const PROBLEMS_SHOWN = 5;
const MAX_DEPTH = 64;
const validators = new WeakMap<JsonObject, Validator>();

/** What a schema has against a value, in words that a model can act on. Empty if the value fits. */
export function schemaProblems(schema: JsonObject, value: unknown): string[] {
  let validator = validators.get(schema);
  if (!validator) {
    // The validator writes on the schema that it is given.
    validator = new Validator(structuredClone(schema), "2020-12", false);
    validators.set(schema, validator);
  }
  const { errors } = validator.validate(value);
  const causes = errors.filter(({ keyword }) => !["properties", "items", "false"].includes(keyword));
  return (causes.length > 0 ? causes : errors)
    .slice(0, PROBLEMS_SHOWN)
    .map(({ instanceLocation, error }) =>
      instanceLocation === "#" ? error : `${instanceLocation.slice(2)}: ${error}`,
    );
}

/** The arguments that a model wrote, for showing: parsed if they parse, else as they are. */
export function shownInput(written: string): unknown {
  try {
    return JSON.parse(written || "{}");
  } catch {
    return written;
  }
}

export function validInput(tool: Tool, written: string): JsonObject {
  const refuse = (problem: string) =>
    new HoldfastError("invalid_tool_input", `${problem} Call ${tool.name} again with input that fits its schema.`);
  let input: unknown;
  try {
    input = JSON.parse(written || "{}");
  } catch (error) {
    throw refuse(`The input is not JSON: ${messageOf(error)}.`);
  }
  if (!isJsonObject(input)) throw refuse("The input is not a JSON object.");
  const problems = valueProblems(input, 0);
  if (problems.length === 0) problems.push(...checked(tool, input));
  if (problems.length > 0) throw refuse(problems.slice(0, PROBLEMS_SHOWN).join(" "));
  return input;
}

/** A number that parsing has changed, as it does a 64-bit id. From 1e21 up, a number is a measure and not an id. */
export function isInexact(value: unknown): boolean {
  if (typeof value !== "number") return false;
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21);
}

function valueProblems(value: unknown, depth: number): string[] {
  if (isInexact(value)) return [`A number near ${value} is too large to pass on exactly; write it as a string.`];
  if (typeof value !== "object" || value === null) return [];
  if (depth >= MAX_DEPTH) return [`The input is nested more than ${MAX_DEPTH} deep.`];
  return Object.values(value).flatMap((inner) => valueProblems(inner, depth + 1));
}

/** A schema from another server may be one that the validator throws on, such as a pattern in Python's dialect. */
function checked({ name, inputSchema }: Tool, input: JsonObject): string[] {
  try {
    return schemaProblems(inputSchema, input);
  } catch (error) {
    throw new HoldfastError("tool_failed", `${name} did not run, as its schema is broken: ${messageOf(error)}`);
  }
}
