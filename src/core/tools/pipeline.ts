import { type Failure, HoldfastError, isHoldfastError, messageOf } from "../../contract/errors.ts";
import type { ToolStatus } from "../../contract/runs.ts";
import type { JsonObject } from "../../models/types.ts";
import { derivedId } from "../../storage/ids.ts";
import { validateInput, withDefaults } from "./input.ts";
import { boundOutput } from "./output.ts";
import { checkPolicy, type Policy, type PolicyDecision } from "./policy.ts";
import { hideSecrets, readSecrets } from "./secrets.ts";
import type { Answer, Tool, ToolContext, Wait } from "./tool.ts";
import { describeVerdict, type HookEvent, type HookVerdict, hooksAt } from "./user-hooks.ts";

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

async function produceResult(call: PendingCall, options: CallOptions): Promise<ToolOutcome> {
  const { tools, context, guards, onStart } = options;
  const tool = tools.get(call.name);
  if (call.started && !(tool?.risk === "read_only" || tool?.idempotent)) return failedResult(INTERRUPTED);
  if (!tool) return finalize(failedResult(unknownTool(call.name, tools)), context);

  let input: JsonObject;
  try {
    const prepared = await prepareToolCall(tool, call.arguments, context, guards);
    if ("wait" in prepared) return prepared;
    const wait = await tool.ready?.(context);
    if (wait) return { wait };
    input = prepared.input;
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    return finalize(failedResult(call.started && tool.risk !== "read_only" ? INTERRUPTED : error), context);
  }

  context.signal.throwIfAborted();
  if (!call.started) onStart(input);
  const outcome = await execute(tool, input, context);
  return "wait" in outcome ? outcome : finalize(outcome, context);
}

/** The run's side of authorising a call. Verdicts and approvals are stored, so asking again gives the same answer. */
export interface Guards {
  policy(tool: string, definition: () => string): Policy;
  consultHooks(key: string, event: HookEvent): Promise<HookVerdict>;
  /** Shows the recorded result to the `after_tool` hooks. Returns the wait for a person, if they ask for one. */
  afterTool(): Promise<Wait | undefined>;
  /** Whether a person has been asked about this call. If so their answer counts, whatever the policy has become. */
  wasAsked(): boolean;
}

const definitionOf = ({ name, description, inputSchema, risk, definition }: Tool): string =>
  derivedId(JSON.stringify([name, description, inputSchema, risk, definition]));

/**
 * Validates a call and takes it through hooks, policy and approval. It starts again each time that the run wakes, so
 * the policy that lets a call run is the one in force then. Throws a `HoldfastError` if the call may not run.
 */
async function prepareToolCall(
  tool: Tool,
  written: string,
  context: ToolContext,
  guards: Guards,
): Promise<{ input: JsonObject } | { wait: Wait }> {
  const complete = (text: string) => {
    const input = validateInput(tool, text);
    return tool.resolve?.(input, context) ?? input;
  };
  const proposed = complete(written);
  const hooked = await runBeforeToolHooks(tool, proposed, context, guards);
  if (hooked?.action === "deny") throw denied(tool, describeVerdict("before_tool", hooked));
  const changed = hooked?.change.input;
  const input = typeof changed === "object" ? complete(JSON.stringify(changed)) : proposed;

  const definition = () => definitionOf(tool);
  const policy = checkPolicy({ tool, input, priorCalls: context.priorCalls }, guards.policy(tool.name, definition));
  if (policy.kind === "deny") throw denied(tool, policy.why);
  const verdict: PolicyDecision =
    hooked?.action === "ask" ? { kind: "ask", why: describeVerdict("before_tool", hooked) } : policy;
  if (verdict.kind === "run" && !guards.wasAsked()) return { input };

  const { why = "it was asked about before", approvalReason } = verdict.kind === "ask" ? verdict : {};
  const answer = context.askPerson({
    kind: "tool",
    tool: tool.name,
    input,
    risk: tool.risk,
    why,
    definition: definition(),
    ground: approvalReason,
  });
  if ("wait" in answer) return answer;
  if (answer.status !== "approved") throw denied(tool, describeRefusal(answer));
  return { input };
}

function runBeforeToolHooks(tool: Tool, input: JsonObject, { spec, ref }: ToolContext, guards: Guards) {
  const { name, risk, inputSchema } = tool;
  const hooks = hooksAt(spec, "before_tool", name);
  if (hooks.length === 0) return undefined;
  // A hook that is added or edited while the call waits still runs.
  return guards.consultHooks(`${ref}-${derivedId(JSON.stringify([hooks, input]))}`, {
    hook: "before_tool",
    tool: name,
    risk,
    input: withDefaults(inputSchema, input),
  });
}

export function describeRefusal({ status, reason }: Answer): string {
  if (status === "expired") return "nobody approved it in time";
  if (status === "void") return "a new message arrived before anyone approved it";
  return reason ? `a person denied it, saying: ${reason}` : "a person denied it";
}

const denied = ({ name }: Tool, why: string) => new HoldfastError("denied", `${name} did not run: ${why}`);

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
    if (isHoldfastError(error)) return failedResult(error);
    // The tool did not say how far it got. Being idempotent is no help: the model's next try would have a new key.
    if (tool.risk === "read_only") return failedResult({ code: "tool_failed", message: messageOf(error) });
    return failedResult({ code: "outcome_unknown", message: `${messageOf(error)} ${UNKNOWN_OUTCOME}` });
  }
}

/** Hides secrets and bounds the size, before the model or the log sees the output. */
async function finalize(result: ToolResult, context: ToolContext): Promise<ToolResult> {
  const hidden = hideSecrets(result.output, await readSecrets(context.spec, context.readSecret));
  return { ...result, output: await boundOutput(hidden, context) };
}

/** An error result begins with its code. */
export function failedResult({ code, message }: Failure): ToolResult {
  const status = code === "denied" ? "denied" : code === "outcome_unknown" ? "unknown" : "error";
  return { status, output: `${code}: ${message}` };
}
