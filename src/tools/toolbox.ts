import type { AgentSpec, BuiltinName } from "../spec/agent-spec.ts";
import { askHelpers } from "./builtin/ask-helpers.ts";
import { atomicCapture } from "./builtin/atomic-capture.ts";
import { delegate } from "./builtin/delegate.ts";
import { loadSkill } from "./builtin/load-skill.ts";
import { readFile } from "./builtin/read-file.ts";
import { subagentTool } from "./builtin/subagent.ts";
import { httpTool } from "./http.ts";
import type { Tool } from "./tool.ts";

export type Toolbox = ReadonlyMap<string, Tool>;

/** Made when an agent first needs one, since turning a zod schema into JSON Schema would slow the Worker's start. */
const BUILTINS: Record<BuiltinName, (spec: AgentSpec) => Tool> = {
  read_file: readFile,
  load_skill: loadSkill,
  atomic_capture: atomicCapture,
  ask_helpers: askHelpers,
  delegate,
};

const toolboxes = new WeakMap<AgentSpec, Toolbox>();

/** All of an agent's tools, by name, in an order that does not change between runs. */
export function toolsOf(spec: AgentSpec): Toolbox {
  let toolbox = toolboxes.get(spec);
  if (!toolbox) {
    toolbox = assemble(spec);
    toolboxes.set(spec, toolbox);
  }
  return toolbox;
}

/** The tools that are also among `names`; all of them if there is no such list. */
export function narrow(toolbox: Toolbox, names: string[] | undefined): Toolbox {
  return names ? new Map([...toolbox].filter(([name]) => names.includes(name))) : toolbox;
}

/** The names of the tools that a sub-agent may use, before its parent's run narrows them. */
export function subagentToolNames(spec: AgentSpec, name: string): string[] {
  const all = [...spec.builtin_tools.filter((tool) => tool !== "delegate"), ...Object.keys(spec.http_tools)];
  return (spec.subagents[name]?.tools ?? all).filter((tool) => !Object.hasOwn(spec.subagents, tool));
}

function assemble(spec: AgentSpec): Toolbox {
  const classified = (tool: Tool): [string, Tool] => {
    const risk = Object.hasOwn(spec.tool_risks, tool.name) ? spec.tool_risks[tool.name] : undefined;
    return [tool.name, risk ? { ...tool, risk } : tool];
  };
  const own = new Map([
    ...spec.builtin_tools.map((name) => classified(BUILTINS[name](spec))),
    ...Object.entries(spec.http_tools).map(([name, entry]) => classified(httpTool(name, entry))),
  ]);
  const subagents = Object.entries(spec.subagents).map(([name, entry]) =>
    classified(subagentTool(name, entry, [...narrow(own, subagentToolNames(spec, name)).values()])),
  );
  return new Map([...own, ...subagents]);
}
