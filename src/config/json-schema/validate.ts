import type { TLocalizedValidationError } from "typebox/error";
import { Check, Errors } from "typebox/schema";
import { messageOf } from "../../contract/errors.ts";
import { isJsonObject } from "../../contract/json.ts";
import type { JsonObject } from "../../models/types.ts";
import { metered } from "./metered.ts";

const MAX_DEPTH = 64;
export const PROBLEMS_SHOWN = 5;
const QUOTED_CHARS = 500;

/** The work limit grows with the size of the value, so only a schema that multiplies the work reaches it. */
const BASE_STEPS = 2_000_000;
const STEPS_PER_CHARACTER = 200;
const MAX_STEPS = 40_000_000;

/** These only repeat that a part of the value has an error. */
const SUMMARY_KEYWORDS = ["additionalProperties", "propertyNames"];

export type Validation =
  /** The validation errors, worded so that a model can act on them. Empty if the value is valid. */
  | { problems: string[] }
  /** Why the schema could not be applied. */
  | { failure: string };

/** Validates a JSON value against JSON Schema 2020-12, in bounded time even if both are untrusted. */
export function validate(schema: JsonObject, value: unknown): Validation {
  if (nestsDeeperThan(MAX_DEPTH, value)) return { problems: [`It is nested more than ${MAX_DEPTH} deep.`] };

  let stepsLeft = Math.min(MAX_STEPS, BASE_STEPS + STEPS_PER_CHARACTER * JSON.stringify(value).length);
  function spend(steps: number): void {
    stepsLeft -= steps;
    if (stepsLeft < 0) throw new Error("it takes too much work; simplify its patterns, alternatives and $refs");
  }
  try {
    const bounded = metered(schema, { keys: new Set(keysIn(value)), spend });
    if (Check(bounded, value)) return { problems: [] };
    const [, errors] = Errors(bounded, value);
    const causes = errors.filter(({ keyword }) => !SUMMARY_KEYWORDS.includes(keyword));
    return { problems: [...new Set(causes.map(describe))].slice(0, PROBLEMS_SHOWN) };
  } catch (error) {
    const overflow = "a $ref leads back to itself, or it is nested too deep";
    return { failure: error instanceof RangeError ? overflow : messageOf(error) };
  }
}

/** Like `validate`, but reports a schema that cannot be applied as a problem. */
export function schemaProblems(schema: JsonObject, value: unknown): string[] {
  const result = validate(schema, value);
  return "failure" in result ? [`The schema cannot be applied: ${result.failure}.`] : result.problems;
}

export function nestsDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => nestsDeeperThan(depth - 1, inner));
}

function keysIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(keysIn);
  return isJsonObject(value) ? Object.entries(value).flatMap(([key, inner]) => [key, ...keysIn(inner)]) : [];
}

function describe(error: TLocalizedValidationError): string {
  const place = error.instancePath === "" ? "It" : `${error.instancePath.slice(1)}:`;
  return `${place} ${requirementOf(error)}`.slice(0, QUOTED_CHARS).toWellFormed().concat(".");
}

function requirementOf(error: TLocalizedValidationError): string {
  switch (error.keyword) {
    case "boolean":
      return "is not allowed";
    case "const":
      return `must be ${JSON.stringify(error.params.allowedValue)}`;
    case "enum":
      return `must be one of ${JSON.stringify(error.params.allowedValues)}`;
    case "not":
      return "must not match the schema under `not`";
    default:
      return error.message;
  }
}
