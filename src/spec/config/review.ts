import * as z from "zod";
import { ReviewOptions } from "../../contract/review.ts";
import { MAX_TOOLS, Model, ToolName } from "./fields.ts";

export const Review = ReviewOptions.extend({
  model: Model.optional(),
  required_tools: z.array(ToolName).max(MAX_TOOLS).default([]),
}).optional();
