import { HoldfastError } from "../../contract/errors.ts";
import type { JsonObject } from "../../models/types.ts";
import { derivedId } from "../../storage/ids.ts";
import { withDefaults } from "./declared.ts";
import { checkPolicy, type Policy, type PolicyDecision } from "./gate.ts";
import { describeVerdict, type HookEvent, type HookVerdict, hooksAt } from "./hooks.ts";
import { validInput } from "./input.ts";
import type { Answer, Tool, ToolContext, Wait } from "./tool.ts";

/** The run's side of the gate. Verdicts and approvals are stored, so asking again gives the same answer. */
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
export async function prepare(
  tool: Tool,
  written: string,
  context: ToolContext,
  guards: Guards,
): Promise<{ input: JsonObject } | { wait: Wait }> {
  const complete = (text: string) => {
    const input = validInput(tool, text);
    return tool.resolve?.(input, context) ?? input;
  };
  const proposed = complete(written);
  const hooked = await consult(tool, proposed, context, guards);
  if (hooked?.action === "deny") throw denied(tool, describeVerdict("before_tool", hooked));
  const changed = hooked?.change.input;
  const input = typeof changed === "object" ? complete(JSON.stringify(changed)) : proposed;

  const definition = () => definitionOf(tool);
  const judged = checkPolicy({ tool, input, priorCalls: context.priorCalls }, guards.policy(tool.name, definition));
  if (judged.kind === "deny") throw denied(tool, judged.why);
  const verdict: PolicyDecision =
    hooked?.action === "ask" ? { kind: "ask", why: describeVerdict("before_tool", hooked) } : judged;
  if (verdict.kind === "run" && !guards.wasAsked()) return { input };

  const { why = "it was asked about before", ground } = verdict.kind === "ask" ? verdict : {};
  const answer = context.askPerson({
    kind: "tool",
    tool: tool.name,
    input,
    risk: tool.risk,
    why,
    definition: definition(),
    ground,
  });
  if ("wait" in answer) return answer;
  if (answer.status !== "approved") throw denied(tool, refusalOf(answer));
  return { input };
}

function consult(
  { name, risk, inputSchema }: Tool,
  input: JsonObject,
  { spec, ref }: ToolContext,
  guards: Guards,
): Promise<HookVerdict> | undefined {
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

export function refusalOf({ status, reason }: Answer): string {
  if (status === "expired") return "nobody approved it in time";
  if (status === "void") return "a new message arrived before anyone approved it";
  return reason ? `a person denied it, saying: ${reason}` : "a person denied it";
}

const denied = ({ name }: Tool, why: string) => new HoldfastError("denied", `${name} did not run: ${why}`);
