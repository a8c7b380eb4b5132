import * as z from "zod";
import { Input } from "../../contract/runs.ts";
import type { SubagentSpec } from "../../spec/agent-spec.ts";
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
