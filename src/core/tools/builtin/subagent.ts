import { SubagentInput, type SubagentSpec } from "../../../config/keys/subagents.ts";
import { childReply } from "../child.ts";
import { zodTool } from "../tool.ts";

/** An entry of `subagents`. */
export const subagentTool = (name: string, { description }: SubagentSpec) =>
  zodTool({
    name,
    description,
    risk: "reversible_write",
    writes: "children",
    input: SubagentInput,
    run: ({ input }, context) => childReply({ kind: "subagent", name, input }, context),
  });
