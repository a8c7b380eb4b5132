import { z } from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { defineTool } from "../tool.ts";

export const listFiles = () =>
  defineTool({
    name: "list_files",
    description: "Not built yet.",
    risk: "high_risk",
    input: z.strictObject({}),
    run: () => Promise.reject(new HoldfastError("tool_failed", "This tool is not built yet.")),
  });
