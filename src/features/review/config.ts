import * as z from "zod";
import { MAX_TOOLS, Model, ToolName } from "../../config/keys/fields.ts";
import { ReviewOptions } from "../../contract/review.ts";

export const Review = ReviewOptions.extend({
  model: Model.optional(),
  required_tools: z.array(ToolName).max(MAX_TOOLS).default([]),
}).optional();
