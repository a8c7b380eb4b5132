import { z } from "zod";
import { MAX_TOOLS, ToolName } from "./fields.ts";

const unsupported = z.never("This version of Holdfast has no judge, so it would not be checked; remove it").optional();

export const Review = z
  .strictObject({
    /** A run succeeds only if each of these has ended `ok`. */
    required_tools: z.array(ToolName).max(MAX_TOOLS).default([]),
    /** How often the agent is told what is missing before the run is escalated. */
    max_revisions: z.int().min(0).max(20).default(2),
    rubric: unsupported,
    model: unsupported,
  })
  .optional();
export type ReviewSpec = NonNullable<z.infer<typeof Review>>;
