import { z } from "zod";
import { Input } from "../../contract/runs.ts";
import type { SubagentSpec } from "../../spec/agent-spec.ts";
import { childReply } from "../child.ts";
import { defineTool, type Tool } from "../tool.ts";

/** An entry of `subagents`. Each call that the sub-agent makes passes the gate on its own. */
export const subagentTool = (name: string, { description }: SubagentSpec, itsTools: Tool[]) =>
  defineTool({
    name,
    description,
    risk: itsTools.every(({ risk }) => risk === "read_only") ? "read_only" : "reversible_write",
    input: z.strictObject({ input: Input.describe("The whole task; it sees nothing of your conversation") }),
    run: ({ input }, context) => childReply({ kind: "subagent", name, input }, context),
  });
