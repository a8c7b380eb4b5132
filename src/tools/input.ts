import { Validator } from "@cfworker/json-schema";
import { HoldfastError, messageOf } from "../contract/errors.ts";
import { isJsonObject } from "../models/tidy.ts";
import type { JsonObject } from "../models/types.ts";
import type { Tool } from "./tool.ts";

const PROBLEMS_SHOWN = 5;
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
  let problems: string[];
  try {
    problems = schemaProblems(tool.inputSchema, input);
  } catch (error) {
    // No commit has checked the schema of a remote tool.
    throw new HoldfastError("tool_failed", `${tool.name} did not run, as its schema is broken: ${messageOf(error)}`);
  }
  if (problems.length > 0) throw refuse(problems.join(" "));
  return input;
}
