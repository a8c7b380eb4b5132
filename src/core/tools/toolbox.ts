import type { AgentSpec, BuiltinName } from "../../config/agent-spec.ts";
import { matchesGlob } from "../../config/glob.ts";
import { ownValue } from "../../contract/json.ts";
import { runCode } from "../../features/sandbox/run-code.ts";
import { webFetch } from "../../features/web/web-fetch.ts";
import { askHelpers } from "./builtin/ask-helpers.ts";
import { askUser } from "./builtin/ask-user.ts";
import { atomicCapture } from "./builtin/atomic-capture.ts";
import { delegate } from "./builtin/delegate.ts";
import { deleteFile } from "./builtin/delete-file.ts";
import { editFile } from "./builtin/edit-file.ts";
import { grepFiles } from "./builtin/grep-files.ts";
import { listFiles } from "./builtin/list-files.ts";
import { loadSkill, loadSkillFile } from "./builtin/load-skill.ts";
import { readFile } from "./builtin/read-file.ts";
import { subagentTool } from "./builtin/subagent.ts";
import { writeFile } from "./builtin/write-file.ts";
import { httpTool } from "./http.ts";
import type { Tool } from "./tool.ts";

export type Toolbox = ReadonlyMap<string, Tool>;

/** Made when an agent first needs one, since turning a zod schema into JSON Schema would slow the Worker's start. */
const BUILTINS: Record<BuiltinName, ((spec: AgentSpec) => Tool) | undefined> = {
  read_file: readFile,
  load_skill: loadSkill,
  load_skill_file: loadSkillFile,
  atomic_capture: atomicCapture,
  write_file: writeFile,
  edit_file: editFile,
  list_files: listFiles,
  grep_files: grepFiles,
  delete_file: deleteFile,
  web_fetch: webFetch,
  run_code: runCode,
  ask_user: askUser,
  ask_helpers: askHelpers,
  delegate,
  // These come from their features, as `provided` tools.
  search_memory: undefined,
  set_timer: undefined,
  send_email: undefined,
};

const configuredBySpec = new WeakMap<AgentSpec, Tool[]>();
const subagentsBySpec = new WeakMap<AgentSpec, Tool[]>();

function cached(cache: WeakMap<AgentSpec, Tool[]>, spec: AgentSpec, make: () => Tool[]): Tool[] {
  const tools = cache.get(spec) ?? make();
  cache.set(spec, tools);
  return tools;
}

/** All of an agent's tools, by name, in an order that does not change between runs. */
export function toolsOf(spec: AgentSpec, provided: Tool[]): Toolbox {
  const classified = (tool: Tool): [string, Tool] => {
    const risk = ownValue(spec.tool_risks, tool.name);
    return [tool.name, risk ? { ...tool, risk } : tool];
  };
  const configured = cached(configuredBySpec, spec, () => [
    ...spec.builtin_tools.flatMap((name) => BUILTINS[name]?.(spec) ?? []),
    ...Object.entries(spec.http_tools).map(([name, entry]) => httpTool(name, entry)),
  ]);
  const isFree = ({ name }: Tool) =>
    !configured.some((tool) => tool.name === name) && !spec.disabled_tools.some((glob) => matchesGlob(glob, name));
  const own = new Map([...configured, ...provided.filter(isFree)].map(classified));

  // A sub-agent is as safe to start as its tools are to run, and each of its calls passes the gate on its own.
  const onlyReads = ({ name }: Tool) =>
    [...lendTools(spec, name, own).values()].every(({ risk }) => risk === "read_only");
  const subagents = cached(subagentsBySpec, spec, () =>
    Object.entries(spec.subagents).map(([name, entry]) => subagentTool(name, entry)),
  );
  return new Map([
    ...own,
    ...subagents.map((tool) => classified(onlyReads(tool) ? { ...tool, risk: "read_only" } : tool)),
  ]);
}

/** The tools that are also among `names`; all of them if there is no such list. */
export function narrow(toolbox: Toolbox, names: string[] | undefined): Toolbox {
  return names ? new Map([...toolbox].filter(([name]) => names.includes(name))) : toolbox;
}

/** The part of a toolbox that a sub-agent may use. */
export function lendTools({ subagents }: AgentSpec, subagent: string, toolbox: Toolbox): Toolbox {
  const names = subagents[subagent]?.tools ?? [...toolbox.keys()].filter((name) => name !== "delegate");
  return narrow(
    toolbox,
    names.filter((name) => !Object.hasOwn(subagents, name)),
  );
}
