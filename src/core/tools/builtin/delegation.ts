import * as z from "zod";
import { HelperOptions, Input } from "../../../contract/runs.ts";
import { childReply } from "../child-runs.ts";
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

export const askHelpers = defineTool({
  name: "ask_helpers",
  description:
    "Sends each prompt to a cheap model, side by side, and gives the answers in order. " +
    "A helper sees only its prompt: no conversation, memory or tools.",
  risk: "read_only",
  writes: "nothing",
  offered: "ifListed",
  isImplied: ({ keys }) => keys.helper_model !== undefined,
  // The model is the owner's choice.
  input: HelperOptions.omit({ model: true }),
  run: (options, context) => childReply({ kind: "helpers", options }, context),
});
