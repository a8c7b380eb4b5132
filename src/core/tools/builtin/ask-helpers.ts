import { HelperOptions } from "../../../contract/runs.ts";
import { childReply } from "../child.ts";
import { defineTool } from "../define-tool.ts";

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
