import { HoldfastError } from "../contract/errors.ts";
import type { ChildWork, ToolContext, ToolReply, Wait } from "./tool.ts";

export const WAIT_FOR_CHILDREN: Wait = {
  reason: "children",
  message: "Waiting for the runs that it has started.",
  until: null,
};

/** The reply of a tool whose work is a child run: wait for it, then give its answer or its error. */
export function childReply(work: ChildWork, context: ToolContext): ToolReply {
  const result = context.child(work);
  if (!result) return { wait: WAIT_FOR_CHILDREN };
  if (result.status === "succeeded") return result.output ?? "";

  const { code, message } = result.error ?? { code: "tool_failed", message: `It ended as ${result.status}.` };
  throw new HoldfastError(code, `The ${work.kind === "helpers" ? "batch" : "other run"} did not succeed. ${message}`);
}
