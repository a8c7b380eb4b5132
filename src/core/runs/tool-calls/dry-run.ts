import { HoldfastError } from "../../../contract/errors.ts";
import { ownValue } from "../../../contract/json.ts";
import type { Answer, Question, Tool } from "../../tools/tool.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import type { Stubs } from "../request.ts";
import { toolCallsOf } from "../steps/queries.ts";
import type { RunState } from "../steps/steps.ts";

// A dry run changes nothing and asks nobody. Its calls still pass the policy.

function isStubbed({ name, risk, writes }: Tool, stubs: Stubs): boolean {
  // An owner can give these a lower risk class, and they would write all the same.
  if (Object.hasOwn(stubs, name) || writes === "files" || writes === "other") return true;
  // The children of a dry run are dry runs too.
  return risk !== "read_only" && writes !== "children";
}

export function dryRunOf({ steps }: RunState, stubs: Stubs, real: Toolbox) {
  const stub = (tool: Tool): Tool => ({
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
  const stubbed = new Map([...real].filter(([, tool]) => isStubbed(tool, stubs)));
  return {
    tools: new Map([...real].map(([name, tool]) => [name, stubbed.has(name) ? stub(tool) : tool])),
    /** Approving a stubbed call is safe, because nothing runs. */
    askPerson: ({ kind, tool }: Question): Answer =>
      kind === "tool" && stubbed.has(tool) ? { status: "approved" } : { status: "denied", reason: "Nobody is there." },
  };
}
