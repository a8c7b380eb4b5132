import { SubagentInput, type SubagentSpec } from "../../config/keys/subagents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { type ChildWork, type ToolContext, type ToolReply, type Wait, zodTool } from "./tool.ts";

export const WAIT_FOR_CHILDREN: Wait = {
  reason: "children",
  message: "Waiting for the runs that it has started.",
  until: null,
};

/** The reply of a tool whose work is a child run: wait for it, then return its answer or its error. */
export function childReply(work: ChildWork, context: ToolContext): ToolReply {
  const result = context.child(work);
  if (!result) return { wait: WAIT_FOR_CHILDREN };
  if (result.status === "succeeded") return result.output ?? "";

  const { code, message } = result.error ?? { code: "tool_failed", message: `It ended as ${result.status}.` };
  if (work.kind !== "helpers") throw new HoldfastError(code, `The other run did not succeed. ${message}`);
  // The answers that a failed batch did get are paid for, so the model gets them too.
  const results = result.status === "skipped" ? "" : `\nThe results, in the order asked:\n${result.output}`;
  throw new HoldfastError(code, `The batch did not succeed. ${message}${results}`);
}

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
