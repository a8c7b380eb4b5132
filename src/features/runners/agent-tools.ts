import type { AgentSpec } from "../../config/agent-spec.ts";
import { quote, suggest } from "../../config/report.ts";
import { messageOf } from "../../contract/errors.ts";
import { type AgentHooks, remoteToolName, withheldBecause } from "../../core/index.ts";
import type { ListedTool } from "./records.ts";
import { runnerTool, type Source } from "./runner-tool.ts";
import type { RunnerPort, Standing } from "./serve.ts";

const PREFIX = "runner-tools/";

interface Options {
  agent: string;
  kv: SyncKvStorage;
  portOf(runner: string): RunnerPort;
}

/** Gives an agent its runners' tools. The last known lists are stored, so a runner that is away keeps its tools. */
export function runnerExtension({ agent, kv, portOf }: Options): AgentHooks {
  const lists = new Map<string, ListedTool[]>();

  function listOf(runner: string): ListedTool[] {
    const list = lists.get(runner) ?? kv.get<ListedTool[]>(PREFIX + runner) ?? [];
    lists.set(runner, list);
    return list;
  }

  function remember(runner: string, standing: Standing): void {
    const tools = standing.kind === "known" ? standing.tools : [];
    if (revisionsOf(tools) === revisionsOf(listOf(runner))) return;
    kv.put(PREFIX + runner, tools);
    lists.set(runner, tools);
  }

  const sourcesOf = ({ runners }: AgentSpec): Source[] =>
    Object.entries(runners).map(([runner, entry]) => ({
      runner,
      entry,
      port: () => portOf(runner),
      remember: (standing) => remember(runner, standing),
    }));

  async function refresh(source: Source, spec: AgentSpec): Promise<string[]> {
    try {
      const standing = await source.port().standing(agent);
      source.remember(standing);
      return warningsOf(source, standing, spec);
    } catch (error) {
      return [`The tools of the runner ${source.runner} are as last seen, and may have changed: ${messageOf(error)}`];
    }
  }

  return {
    refreshTools: async (spec) => (await Promise.all(sourcesOf(spec).map((source) => refresh(source, spec)))).flat(),
    tools: (spec) =>
      sourcesOf(spec).flatMap((source) => {
        const list = listOf(source.runner);
        return whyWithheld(source, list, spec) ? [] : list.map((listed) => runnerTool(source, listed));
      }),
    erase() {
      for (const [key] of [...kv.list({ prefix: PREFIX })]) kv.delete(key);
      lists.clear();
    },
  };
}

const revisionsOf = (tools: ListedTool[]): string => tools.map(({ revision }) => revision).join();

function whyWithheld({ runner }: Source, tools: ListedTool[], spec: AgentSpec) {
  const named = tools.map((tool) => ({ name: remoteToolName(runner, tool.name), inputSchema: tool.input_schema }));
  return withheldBecause(runner, named, spec);
}

function warningsOf(source: Source, standing: Standing, spec: AgentSpec): string[] {
  const { runner, entry } = source;
  switch (standing.kind) {
    case "unknown":
      return [`The runner ${runner} has never connected, so its tools are missing. Start it with \`holdfast runner\`.`];
    case "confined":
      return [
        `The runner ${runner} has a token that is not for this agent, so its tools are missing. Start it with one that is.`,
      ];
    case "known": {
      const withheld = whyWithheld(source, standing.tools, spec);
      if (withheld) return [withheld];
      const names = standing.tools.map(({ name }) => name);
      return Object.keys(entry.risks)
        .filter((name) => !names.includes(name))
        .map((name) => `runners.${runner}.risks names ${quote(name)}, which the runner lacks; ${suggest(name, names)}`);
    }
  }
}
