import * as z from "zod";
import { Input } from "../../../contract/runs.ts";
import { childReply } from "../child.ts";
import { defineTool } from "../define-tool.ts";

export const delegate = defineTool({
  name: "delegate",
  description: ({ delegates }) =>
    `Hands a task to another agent, which has its own memory and tools, and gives its answer. The agents: ${delegates.join(", ")}`,
  risk: "reversible_write",
  writes: "children",
  offered: "ifListed",
  isImplied: () => true,
  requires: { description: "`delegates`", isMet: ({ hasDelegates }) => hasDelegates },
  input: z.strictObject({
    agent: z.string(),
    input: Input.describe("The whole task; the agent sees nothing of your conversation"),
  }),
  run: (task, context) => childReply({ kind: "delegate", ...task }, context),
});
