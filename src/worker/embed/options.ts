import * as z from "zod";
import { messageOf } from "../../contract/errors.ts";
import { parseOrThrow } from "../../contract/validation.ts";

export const Callable = z.custom((value) => typeof value === "function", "must be a function");

export const optionError = (subject: string, problem: string) =>
  new TypeError(`createHoldfast: ${subject}: ${problem}`);

/** Wrangler does not check types, so this catches a misspelt key before it can disable a safeguard. */
export function parseOption<Shape extends z.ZodType>(subject: string, shape: Shape, value: unknown): z.output<Shape> {
  try {
    return parseOrThrow(shape, value);
  } catch (error) {
    throw optionError(subject, messageOf(error));
  }
}
