import * as z from "zod";
import type { AgentSpec } from "../../../config/agent-spec.ts";
import { Input } from "../../../contract/runs.ts";
import { childReply } from "../child.ts";
import { defineTool } from "../tool.ts";

export const delegate = ({ delegates }: AgentSpec) =>
  defineTool({
    name: "delegate",
    description: "Hands a task to another agent, which has its own memory and tools, and gives its answer.",
    risk: "reversible_write",
    input: z.strictObject({
      agent: z.string().describe(`One of: ${delegates.join(", ")}`),
      input: Input.describe("The whole task; the agent sees nothing of your conversation"),
    }),
    run: (task, context) => childReply({ kind: "delegate", ...task }, context),
  });
