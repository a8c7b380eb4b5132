import { z } from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { defineTool } from "../tool.ts";

export const askUser = () =>
  defineTool({
    name: "ask_user",
    description: "Not built yet.",
    risk: "high_risk",
    input: z.strictObject({}),
    run: () => Promise.reject(new HoldfastError("tool_failed", "This tool is not built yet.")),
  });
