import { HoldfastError } from "../contract/errors.ts";
import type { ChildWork, ToolContext, ToolReply } from "./tool.ts";

/** The reply of a tool whose work is a child run: wait for it, then give its answer or its error. */
export function childReply(work: ChildWork, context: ToolContext): ToolReply {
  const result = context.child(work);
  if (!result) return { waitsFor: "children" };
  if (result.status === "succeeded") return result.output ?? "";

  const { code, message } = result.error ?? { code: "tool_failed", message: `It ended as ${result.status}.` };
  throw new HoldfastError(code, `The ${work.kind === "helpers" ? "batch" : "other run"} did not succeed. ${message}`);
}
