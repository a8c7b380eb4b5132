import * as z from "zod";
import { ModelName } from "../../contract/fields.ts";
import { qualifyModel } from "../../models/names.ts";
import { quote } from "../report.ts";

/** OpenAI's limit on tools per request, the lowest of any provider. */
export const MAX_TOOLS = 128;

export const Description = z.string().trim().max(4000).default("");
export const Steps = z.int().min(1).max(1000);

/** Normalized to PROVIDER/NAME. */
export const Model = ModelName.transform((name, context) => {
  const qualified = qualifyModel(name);
  if (qualified !== null) return qualified;
  context.addIssue(
    `${quote(name)} names no provider; write PROVIDER/NAME, which only claude-* and gpt-* can do without`,
  );
  return z.NEVER;
});

export const ToolName = z
  .string()
  .regex(/^[a-zA-Z0-9_-]{1,64}$/, "a tool's name is 1 to 64 letters, digits, - and _")
  .refine((name) => !(name in Object.prototype), "this name is reserved; choose another");

/** A zod refinement that reports what `problemOf` finds. */
export function refineWith<Value = string>(problemOf: (value: Value) => string | undefined) {
  return (value: Value, context: z.RefinementCtx) => {
    const problem = problemOf(value);
    if (problem !== undefined) context.addIssue(problem);
  };
}
