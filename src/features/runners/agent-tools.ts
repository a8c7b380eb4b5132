import type { AgentSpec } from "../../config/agent-spec.ts";
import { quote, suggest } from "../../config/report.ts";
import { messageOf } from "../../contract/errors.ts";
import { type AgentHooks, type AgentHost, remoteToolName, withheldBecause } from "../../core/index.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { ListedTool } from "./records.ts";
import { runnerOf, type Standing } from "./runner-object.ts";
import { runnerTool, type ToolSource } from "./runner-tool.ts";

const PREFIX = "runner-tools/";

/** Gives an agent its runners' tools. The last known lists are stored, so a disconnected runner keeps its tools. */
export function runnerHooks({ agent, db, kv, platform }: AgentHost): AgentHooks {
  const lists = new TransactionalMap<string, ListedTool[]>(db);

  function listOf(runner: string): ListedTool[] {
    if (!lists.has(runner)) lists.set(runner, kv.get<ListedTool[]>(PREFIX + runner) ?? []);
    return lists.get(runner) ?? [];
  }

  function remember(runner: string, status: Standing): void {
    const tools = status.kind === "known" ? status.tools : [];
    if (revisionsOf(tools) === revisionsOf(listOf(runner))) return;
    kv.put(PREFIX + runner, tools);
    lists.set(runner, tools);
  }

  const sourcesOf = ({ runners }: AgentSpec): ToolSource[] =>
    Object.entries(runners).map(([runner, entry]) => ({
      runner,
      entry,
      stub: () => runnerOf(platform, runner),
      remember: (status) => remember(runner, status),
    }));

  async function refresh(source: ToolSource, spec: AgentSpec): Promise<string[]> {
    try {
      const status = await source.stub().standing(agent);
      source.remember(status);
      return warningsOf(source, status, spec);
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

function whyWithheld({ runner }: ToolSource, tools: ListedTool[], spec: AgentSpec) {
  const named = tools.map((tool) => ({ name: remoteToolName(runner, tool.name), inputSchema: tool.input_schema }));
  return withheldBecause(runner, named, spec);
}

function warningsOf(source: ToolSource, status: Standing, spec: AgentSpec): string[] {
  const { runner, entry } = source;
  switch (status.kind) {
    case "unknown":
      return [`The runner ${runner} has never connected, so its tools are missing. Start it with \`holdfast runner\`.`];
    case "confined":
      return [
        `The runner ${runner} has a token that is not for this agent, so its tools are missing. Start it with one that is.`,
      ];
    case "known": {
      const withheld = whyWithheld(source, status.tools, spec);
      if (withheld) return [withheld];
      const names = status.tools.map(({ name }) => name);
      return Object.keys(entry.risks)
        .filter((name) => !names.includes(name))
        .map((name) => `runners.${runner}.risks names ${quote(name)}, which the runner lacks; ${suggest(name, names)}`);
    }
  }
}
