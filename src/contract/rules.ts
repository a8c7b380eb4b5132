import * as z from "zod";

export const ToolGlob = z
  .string()
  .regex(/^[a-zA-Z0-9_*-]{1,64}$/, "write one tool's name, or a pattern in which * is any text");

const Tests = z
  .strictObject(
    {
      equals: z.unknown().optional(),
      one_of: z.array(z.unknown()).min(1).max(1000).optional(),
      above: z.number().optional(),
      at_least: z.number().optional(),
      below: z.number().optional(),
      at_most: z.number().optional(),
      /** A glob, in which `*` is any text. */
      matches: z.string().max(1000).optional(),
    },
    "write {one_of: [...]} to match any of several values, or {equals: [...]} to match a list",
  )
  .refine((tests) => Object.keys(tests).length > 0, "write a value, or a test such as {above: 50}");

/** Every test must pass. A plain value is short for `equals`. */
const Condition = z.preprocess(
  (value) => (typeof value === "object" && value !== null ? value : { equals: value }),
  Tests,
);
export type Condition = z.infer<typeof Condition>;

const InputPath = z.string().regex(/^[^.]+(\.[^.]+){0,15}$/, "write a path into the input, such as order.total");

export const Conditions = z.record(InputPath, Condition);

const Rule = z.preprocess(
  (entry) => (typeof entry === "string" ? { tool: entry } : entry),
  z.strictObject({ tool: ToolGlob, when: Conditions.default({}) }),
);

/** Matches calls of the tools whose name matches the glob, and whose input meets the condition at each dotted path. */
export type Rule = z.infer<typeof Rule>;

export const Rules = z.array(Rule).max(200).default([]);
