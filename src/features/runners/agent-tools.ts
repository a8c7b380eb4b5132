import type { AgentSpec } from "../../config/agent-spec.ts";
import { quote, suggest } from "../../config/report.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import type { CallResult } from "../../contract/runners.ts";
import {
  type AgentHooks,
  type AgentHost,
  type Remote,
  reasonToWithhold,
  remoteToolName,
  type Tool,
  type ToolContext,
  type Wait,
} from "../../core/index.ts";
import { randomId } from "../../storage/ids.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { RunnerSpec } from "./config.ts";
import type { ListedTool } from "./records.ts";
import { type RunnerObject, type RunnerStatus, runnerOf } from "./runner-object.ts";

const PREFIX = "runner-tools/";
/** A runner wakes its runs when it connects. In case that call is lost, they poll after this long, with backoff. */
const FIRST_POLL_MS = 60_000;

interface ToolSource {
  runner: string;
  entry: RunnerSpec;
  stub(): Remote<RunnerObject>;
  /** Brings the agent's list of this runner's tools up to date. */
  remember(status: RunnerStatus): void;
}

/** Gives an agent its runners' tools. The last known lists are stored, so a disconnected runner keeps its tools. */
export function runnerHooks({ agent, db, kv, platform }: AgentHost): AgentHooks {
  const lists = new TransactionalMap<string, ListedTool[]>(db);

  function listOf(runner: string): ListedTool[] {
    if (!lists.has(runner)) lists.set(runner, kv.get<ListedTool[]>(PREFIX + runner) ?? []);
    return lists.get(runner) ?? [];
  }

  function remember(runner: string, status: RunnerStatus): void {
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
  return reasonToWithhold(runner, named, spec);
}

function warningsOf(source: ToolSource, status: RunnerStatus, spec: AgentSpec): string[] {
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

function runnerTool(source: ToolSource, listed: ListedTool): Tool {
  const { runner, entry } = source;
  const { name, description, input_schema, tier, revision } = listed;
  return {
    name: remoteToolName(runner, name),
    description,
    inputSchema: input_schema,
    tier,
    risk: ownValue(entry.risks, name) ?? "high_risk",
    writes: "unknown",
    idempotent: false,
    definition: { runner, revision },
    ready: (context) => waitFor(source, listed, context),

    async run(input, { agent, runId, key, signal }) {
      signal.throwIfAborted();
      // One stub for both, since only then are they delivered in order.
      const stub = source.stub();
      const id = randomId();
      const stop = (why: string) => void stub.cancel(id, why).catch(() => {});
      const cancel = () => stop("The call was cancelled.");
      const limit = `The call was stopped at its limit of ${entry.timeout_s} seconds.`;
      const timer = setTimeout(() => stop(limit), entry.timeout_s * 1000);
      signal.addEventListener("abort", cancel);
      try {
        return outputOf(await stub.place({ id, agent, run_id: runId, key, tool: name, input }, revision));
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
      }
    },
  };
}

async function waitFor(source: ToolSource, listed: ListedTool, context: ToolContext): Promise<Wait | undefined> {
  const { runner, entry, stub, remember } = source;
  const { agent, runId, askedAt, now } = context;
  const deadline = askedAt + entry.wait_s * 1000;
  const waits = now() < deadline;
  // An unreachable object counts as a disconnected runner.
  const status = await stub()
    .prepare({ agent, runId, waits })
    .catch(() => undefined);
  if (status) remember(status);

  if (status && status.kind !== "known") {
    throw new HoldfastError("tool_failed", `The runner ${runner} no longer serves this agent, so nothing ran.`);
  }
  if (status?.connected) {
    if (status.tools.some(({ revision }) => revision === listed.revision)) return undefined;
    // The call's permissions are checked again, against the changed tool.
    return { reason: "runner", message: `The runner ${runner} has changed ${listed.name}.`, until: now() };
  }
  if (!waits) {
    const message = `The runner ${runner} did not connect within ${entry.wait_s} seconds, so nothing ran.`;
    throw new HoldfastError("tool_failed", message);
  }
  return {
    reason: "runner",
    message: `The runner ${runner} is disconnected. Start it with \`holdfast runner\`.`,
    until: Math.min(deadline, now() + Math.max(FIRST_POLL_MS, now() - askedAt)),
  };
}

function outputOf({ status, output }: CallResult): string {
  switch (status) {
    case "ok":
      return output;
    case "error":
      throw new HoldfastError("tool_failed", output);
    case "invalid":
      throw new HoldfastError("invalid_tool_input", output);
    case "unknown":
      // An error without a code is recorded as an unknown outcome.
      throw new Error(output);
  }
}
