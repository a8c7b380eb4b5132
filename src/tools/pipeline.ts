import { type Failure, HoldfastError, isHoldfastError, messageOf } from "../contract/errors.ts";
import type { ToolStatus } from "../contract/runs.ts";
import type { JsonObject } from "../models/types.ts";
import { judge } from "./gate.ts";
import { validInput } from "./input.ts";
import { boundOutput } from "./output.ts";
import { hideSecrets, readSecrets } from "./secrets.ts";
import type { Tool, ToolContext, Wait } from "./tool.ts";

export interface ToolResult {
  status: Exclude<ToolStatus, "pending">;
  output: string;
  captures?: string[];
}

export type ToolOutcome = ToolResult | { wait: Wait };

export interface PendingCall {
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
  /** An earlier attempt began it, and recorded no result. */
  started: boolean;
}

export interface CallOptions {
  /** The tools that this run may use. */
  tools: ReadonlyMap<string, Tool>;
  context: ToolContext;
  /** Records the intent. Nothing has touched the outside world before it is called. */
  onStart(input: JsonObject): void;
}

export const mayRunAgain = ({ risk, idempotent }: Pick<Tool, "risk" | "idempotent">): boolean =>
  risk === "read_only" || idempotent;

export const UNKNOWN_OUTCOME = "It may or may not have taken effect. Check before you do anything that depends on it.";

/** The only way that a tool runs. A failure of the tool is a result; only a failure of the runtime is thrown. */
export async function callTool(call: PendingCall, { tools, context, onStart }: CallOptions): Promise<ToolOutcome> {
  const tool = tools.get(call.name);
  if (call.started && !(tool && mayRunAgain(tool))) {
    return failed({
      code: "outcome_unknown",
      message: `The runtime stopped while this call was running. ${UNKNOWN_OUTCOME}`,
    });
  }

  let prepared: { tool: Tool; input: JsonObject };
  try {
    prepared = prepare(call, tools, context);
    const wait = await prepared.tool.ready?.(context);
    if (wait) return { wait };
  } catch (error) {
    if (isHoldfastError(error)) return finalize(failed(error), context);
    throw error;
  }
  if (!call.started) onStart(prepared.input);
  const outcome = await execute(prepared.tool, prepared.input, context);
  return "wait" in outcome ? outcome : finalize(outcome, context);
}

/** Validates the call and puts it to the gate. */
function prepare(
  call: PendingCall,
  tools: ReadonlyMap<string, Tool>,
  context: ToolContext,
): { tool: Tool; input: JsonObject } {
  const tool = tools.get(call.name);
  if (!tool) {
    const offered = tools.size > 0 ? `The tools are: ${[...tools.keys()].join(", ")}.` : "This run has no tools.";
    throw new HoldfastError("unknown_tool", `There is no tool named ${JSON.stringify(call.name)}. ${offered}`);
  }
  const written = validInput(tool, call.arguments);
  const input = tool.resolve?.(written, context) ?? written;

  const verdict = judge({ tool, input, priorCalls: context.priorCalls }, context.spec);
  if (verdict.kind === "deny") throw new HoldfastError("denied", `${tool.name} did not run: ${verdict.reason}.`);
  if (verdict.kind === "ask")
    throw new HoldfastError("denied", `${tool.name} needs a person's approval: ${verdict.reason}.`);
  return { tool, input };
}

async function execute(tool: Tool, input: JsonObject, context: ToolContext): Promise<ToolOutcome> {
  try {
    const reply = await tool.run(input, context);
    if (typeof reply === "string") return { status: "ok", output: reply };
    return "wait" in reply ? reply : { status: "ok", ...reply };
  } catch (error) {
    context.signal.throwIfAborted();
    if (isHoldfastError(error)) return failed(error);
    // The tool did not say how far it got.
    if (mayRunAgain(tool)) return failed({ code: "tool_failed", message: messageOf(error) });
    return failed({ code: "outcome_unknown", message: `${messageOf(error)} ${UNKNOWN_OUTCOME}` });
  }
}

/** Hides secrets and bounds the size, before the model or the log sees the output. */
async function finalize(result: ToolResult, context: ToolContext): Promise<ToolResult> {
  const hidden = hideSecrets(result.output, await readSecrets(context.spec, context.readSecret));
  return { ...result, output: await boundOutput(hidden, context) };
}

/** An error result begins with its code. */
export function failed({ code, message }: Failure): ToolResult {
  const status = code === "denied" ? "denied" : code === "outcome_unknown" ? "unknown" : "error";
  return { status, output: `${code}: ${message}` };
}
