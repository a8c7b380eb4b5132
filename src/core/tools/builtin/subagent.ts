import * as z from "zod";
import type { SubagentSpec } from "../../../config/agent-spec.ts";
import { Input } from "../../../contract/runs.ts";
import { childReply } from "../child.ts";
import { defineTool } from "../tool.ts";

/** An entry of `subagents`. */
export const subagentTool = (name: string, { description }: SubagentSpec) =>
  defineTool({
    name,
    description,
    risk: "reversible_write",
    input: z.strictObject({ input: Input.describe("The whole task; it sees nothing of your conversation") }),
    run: ({ input }, context) => childReply({ kind: "subagent", name, input }, context),
  });
