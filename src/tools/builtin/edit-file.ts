import { z } from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { defineTool } from "../tool.ts";

export const editFile = () =>
  defineTool({
    name: "edit_file",
    description: "Not built yet.",
    risk: "high_risk",
    input: z.strictObject({}),
    run: () => Promise.reject(new HoldfastError("tool_failed", "This tool is not built yet.")),
  });
