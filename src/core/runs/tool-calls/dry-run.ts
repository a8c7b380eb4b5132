import type { AgentSpec } from "../../../config/agent-spec.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { ownValue } from "../../../contract/json.ts";
import type { Stubs } from "../../../features/evals/case.ts";
import type { Answer, Question, Tool } from "../../tools/tool.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import { toolCallsOf } from "../steps/queries.ts";
import type { RunState } from "../steps/steps.ts";

// A trial, such as an eval's case, changes nothing and asks nobody. Its calls still pass the gate.

/** An owner can give these another risk class, and they would write all the same. */
const WRITERS = ["atomic_capture", "write_file", "edit_file", "delete_file", "set_timer", "send_email", "send_channel"];

function isStubbed({ name, risk }: Tool, stubs: Stubs, { subagents }: AgentSpec): boolean {
  if (Object.hasOwn(stubs, name) || WRITERS.includes(name)) return true;
  // The runs that these start are trials too.
  return risk !== "read_only" && name !== "delegate" && !Object.hasOwn(subagents, name);
}

export function dryRunOf({ steps }: RunState, stubs: Stubs, spec: AgentSpec, real: Toolbox) {
  const standIn = (tool: Tool): Tool => ({
    ...tool,
    idempotent: true,
    ready: undefined,
    async run(_, { ref }) {
      const results = ownValue(stubs, tool.name) ?? [];
      const calls = toolCallsOf(steps).filter(({ name }) => name === tool.name);
      const result = results[calls.findIndex((call) => call.ref === ref)] ?? results.at(-1) ?? "Done.";
      if (typeof result === "string") return result;
      throw new HoldfastError("tool_failed", result.error);
    },
  });
  const stubbed = new Map([...real].filter(([, tool]) => isStubbed(tool, stubs, spec)));
  return {
    tools: new Map([...real].map(([name, tool]) => [name, stubbed.has(name) ? standIn(tool) : tool])),
    /** A yes costs nothing where nothing runs. */
    askPerson: ({ kind, tool }: Question): Answer =>
      kind === "tool" && stubbed.has(tool) ? { status: "approved" } : { status: "denied", reason: "Nobody is there." },
  };
}
