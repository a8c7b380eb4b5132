import { PROBLEMS_SHOWN, validate } from "../../config/json-schema/validate.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { isJsonObject } from "../../contract/json.ts";
import type { JsonObject } from "../../models/types.ts";
import { undeclaredInputs } from "./declared.ts";
import type { Tool } from "./tool.ts";

/** The arguments that a model wrote, for display: parsed if they parse, else as they are. */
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
  let parsed: unknown;
  try {
    parsed = JSON.parse(written || "{}");
  } catch (error) {
    throw refuse(`The input is not JSON: ${messageOf(error)}.`);
  }
  if (!isJsonObject(parsed)) throw refuse("The input is not a JSON object.");
  const input = Object.fromEntries(Object.entries(parsed).filter(([key, value]) => !tool.ignores?.(key, value)));
  const result = validate(tool.inputSchema, input);
  if ("failure" in result && !tool.serverValidates)
    throw new HoldfastError(
      "tool_failed",
      `${tool.name} did not run. Its schema cannot be applied: ${result.failure}.`,
    );
  if ("problems" in result && result.problems.length > 0) throw refuse(result.problems.join(" "));
  const undeclared = undeclaredInputs(tool.inputSchema, input);
  if (undeclared.length > 0) throw refuse(undeclared.slice(0, PROBLEMS_SHOWN).join(" "));
  const inexact = findInexact(input);
  if (inexact !== undefined)
    throw refuse(`A number near ${inexact} is too large to pass on exactly; write it as a string.`);
  return input;
}

/** A number that parsing has changed, as it does a 64-bit id. From 1e21 up, a number is a measure and not an id. */
export function isInexact(value: unknown): boolean {
  if (typeof value !== "number") return false;
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21);
}

function findInexact(value: unknown): unknown {
  if (typeof value === "object" && value !== null) return Object.values(value).map(findInexact).find(isInexact);
  return isInexact(value) ? value : undefined;
}
