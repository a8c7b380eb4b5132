import type { AgentSpec } from "../../config/agent-spec.ts";
import { matchesGlob } from "../../config/glob.ts";
import { ownValue } from "../../contract/json.ts";
import { Tier } from "../../contract/runners.ts";
import { memoize } from "../methods.ts";
import { subagentTool } from "./child-runs.ts";
import { httpTool } from "./http-tool.ts";
import type { Tool } from "./tool.ts";

export type Toolbox = ReadonlyMap<string, Tool>;

const configuredOf = memoize(({ http_tools, subagents }: AgentSpec) => ({
  http: Object.entries(http_tools).map(([name, entry]) => httpTool(name, entry)),
  subagents: Object.entries(subagents).map(([name, entry]) => subagentTool(name, entry)),
}));

/** All of an agent's tools, by name, in an order that does not change between runs. */
export function toolsOf(spec: AgentSpec, builtins: Tool[], provided: Tool[]): Toolbox {
  const classified = (tool: Tool): [string, Tool] => {
    const risk = ownValue(spec.tool_risks, tool.name);
    return [tool.name, risk ? { ...tool, risk } : tool];
  };
  const { http, subagents } = configuredOf(spec);
  const isEnabled = ({ name }: Tool) => !spec.disabled_tools.some((glob) => matchesGlob(glob, name));
  const configured = [...builtins, ...http];
  const isFree = ({ name }: Tool) => !configured.some((tool) => tool.name === name);
  const own = new Map([...configured, ...provided.filter(isFree)].filter(isEnabled).map(classified));

  // A sub-agent is as safe to start as its tools are to run, and each of its calls passes the policy on its own.
  const onlyReads = ({ name }: Tool) =>
    [...subagentTools(spec, name, own).values()].every(({ risk }) => risk === "read_only");

  return new Map([
    ...own,
    ...subagents.map((tool) => classified(onlyReads(tool) ? { ...tool, risk: "read_only" } : tool)),
  ]);
}

/** The tools that are also among `names`; all of them if there is no such list. */
export function selectTools(toolbox: Toolbox, names: string[] | undefined): Toolbox {
  return names ? new Map([...toolbox].filter(([name]) => names.includes(name))) : toolbox;
}

/** The part of a toolbox that a sub-agent may use. */
export function subagentTools({ subagents }: AgentSpec, subagent: string, toolbox: Toolbox): Toolbox {
  const names = subagents[subagent]?.tools ?? [...toolbox.keys()].filter((name) => name !== "delegate");
  const allowed = names.filter((name) => !Object.hasOwn(subagents, name));
  return selectTools(toolbox, allowed);
}

const LABELS: Record<Tier, string> = { api: "API", command_line: "Command line", browser: "Browser", screen: "Screen" };

const ADVICE =
  "Your tools are in tiers. Use the earliest tier that can do the job, as each later one is slower and less dependable. " +
  "Never use another tool to get round a call that was denied.";

/** What the prompt says about choosing among tiers. Empty if the tools give no such choice. */
export function tierGuidance(tools: Pick<Tool, "name" | "tier">[]): string {
  const byTier = Map.groupBy(tools, ({ tier = "api" }) => tier);
  if (byTier.size < 2) return "";
  const lines = Tier.options
    .filter((tier) => byTier.has(tier))
    .map((tier, index) => {
      const names = tier === "api" ? ["every tool not named below"] : byTier.get(tier)?.map(({ name }) => name);
      return `${index + 1}. ${LABELS[tier]}: ${names?.join(", ")}`;
    });
  return [ADVICE, ...lines].join("\n");
}
