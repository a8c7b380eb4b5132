import { type Failure, isHoldfastError, messageOf } from "../../contract/errors.ts";
import type { ToolStatus } from "../../contract/runs.ts";
import type { JsonObject } from "../../models/types.ts";
import { boundOutput } from "./output.ts";
import { type Guards, prepare } from "./prepare.ts";
import { hideSecrets, readSecrets } from "./secrets.ts";
import type { Tool, ToolContext, Wait } from "./tool.ts";

export interface ToolResult {
  status: Exclude<ToolStatus, "pending">;
  output: string;
  captures?: string[];
}

type ToolOutcome = ToolResult | { wait: Wait };

export interface PendingCall {
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
  /** An earlier attempt began it, and recorded no result. */
  started: boolean;
  /** It has been recorded, and only the hooks are left. */
  result?: ToolResult;
}

export interface CallOptions {
  /** The tools that this run may use. */
  tools: ReadonlyMap<string, Tool>;
  context: ToolContext;
  guards: Guards;
  /** Records the intent. Nothing has touched the outside world before it is called. */
  onStart(input: JsonObject): void;
  onEnd(result: ToolResult): void;
}

export const UNKNOWN_OUTCOME = "It may or may not have taken effect. Check before you do anything that depends on it.";

const INTERRUPTED: Failure = {
  code: "outcome_unknown",
  message: `The runtime stopped while this call was running. ${UNKNOWN_OUTCOME}`,
};

/**
 * The only way that a tool runs: validate, `before_tool` hooks, policy, approval, execute, bound the output, record,
 * and `after_tool` hooks. Returns what the call has to wait for, if anything. A failure of the tool is a result; only a
 * failure of the runtime is thrown.
 */
export async function callTool(call: PendingCall, options: CallOptions): Promise<Wait | undefined> {
  if (!call.result) {
    const outcome = await produceResult(call, options);
    if ("wait" in outcome) return outcome.wait;
    options.onEnd(outcome);
  }
  return options.guards.afterTool();
}

async function produceResult(
  call: PendingCall,
  { tools, context, guards, onStart }: CallOptions,
): Promise<ToolOutcome> {
  const tool = tools.get(call.name);
  if (call.started && !(tool?.risk === "read_only" || tool?.idempotent)) return failed(INTERRUPTED);
  if (!tool) return finalize(failed(unknownTool(call.name, tools)), context);

  let input: JsonObject;
  try {
    const prepared = await prepare(tool, call.arguments, context, guards);
    if ("wait" in prepared) return prepared;
    const wait = await tool.ready?.(context);
    if (wait) return { wait };
    input = prepared.input;
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    return finalize(failed(call.started && tool.risk !== "read_only" ? INTERRUPTED : error), context);
  }

  context.signal.throwIfAborted();
  if (!call.started) onStart(input);
  const outcome = await execute(tool, input, context);
  return "wait" in outcome ? outcome : finalize(outcome, context);
}

function unknownTool(name: string, tools: ReadonlyMap<string, Tool>): Failure {
  const offered = tools.size > 0 ? `The tools are: ${[...tools.keys()].join(", ")}.` : "This run has no tools.";
  return { code: "unknown_tool", message: `There is no tool named ${JSON.stringify(name)}. ${offered}` };
}

async function execute(tool: Tool, input: JsonObject, context: ToolContext): Promise<ToolOutcome> {
  try {
    const reply = await tool.run(input, context);
    if (typeof reply === "string") return { status: "ok", output: reply };
    return "wait" in reply ? reply : { status: "ok", ...reply };
  } catch (error) {
    context.signal.throwIfAborted();
    if (isHoldfastError(error)) return failed(error);
    // The tool did not say how far it got. Being idempotent is no help: the model's next try would have a new key.
    if (tool.risk === "read_only") return failed({ code: "tool_failed", message: messageOf(error) });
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
