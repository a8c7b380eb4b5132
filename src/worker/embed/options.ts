import * as z from "zod";
import { messageOf } from "../../contract/errors.ts";
import { parseOrThrow } from "../../contract/validation.ts";

export const Callable = z.custom((value) => typeof value === "function", "must be a function");

export const mistake = (subject: string, problem: string) => new TypeError(`createHoldfast: ${subject}: ${problem}`);

/** Wrangler checks no types, so a misspelt key is caught here, before it can leave a gate open. */
export function checked<Shape extends z.ZodType>(subject: string, shape: Shape, given: unknown): z.output<Shape> {
  try {
    return parseOrThrow(shape, given);
  } catch (error) {
    throw mistake(subject, messageOf(error));
  }
}
