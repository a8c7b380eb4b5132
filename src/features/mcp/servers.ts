import type { AgentSpec } from "../../config/agent-spec.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import {
  type AgentHooks,
  type AgentHost,
  readSecrets,
  reasonToWithhold,
  remoteToolName,
  type Tool,
  type ToolContext,
} from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { createCatalog } from "./catalog.ts";
import type { McpServerSpec } from "./config.ts";
import { connect } from "./connect.ts";
import type { Connection } from "./connection.ts";
import type { ListedTool } from "./listing.ts";

interface Server {
  name: string;
  entry: McpServerSpec;
}

const serversOf = ({ mcp_servers }: AgentSpec): Server[] =>
  Object.entries(mcp_servers).map(([name, entry]) => ({ name, entry }));

/** Gives an agent its MCP servers' tools. Each run has its own sessions, so no server state leaks between runs. */
export function mcpHooks(host: AgentHost): AgentHooks {
  const catalog = createCatalog(host);
  /** By run, then by the server's name, address and secrets. */
  const sessionsByRun = new Map<string, Map<string, Promise<Connection>>>();

  async function refreshTools(spec: AgentSpec): Promise<string[]> {
    const warnings = serversOf(spec).map(async (server) => {
      const failure = await catalog.refresh(server.name, server.entry, spec);
      const listing = catalog.listing(server.name, server.entry);
      const tools = toolsOf(server);
      const withheld = tools.length > 0 ? reasonToWithhold(server.name, tools, spec) : undefined;
      return [failure, ...(listing?.warnings ?? []), withheld].filter((warning) => warning !== undefined);
    });
    return (await Promise.all(warnings)).flat();
  }

  function endSessions(runId: string): void {
    for (const session of sessionsByRun.get(runId)?.values() ?? []) {
      session.then((connection) => connection.close()).catch(() => {});
    }
    sessionsByRun.delete(runId);
  }

  function toolsOf(server: Server): Tool[] {
    const { url, headers, risk, risks } = server.entry;
    return (catalog.listing(server.name, server.entry)?.tools ?? []).map((listed) => ({
      ...listed,
      name: remoteToolName(server.name, listed.name),
      risk: ownValue(risks, listed.name) ?? risk,
      writes: "unknown",
      idempotent: false,
      serverValidates: true,
      definition: { url, headers },
      run: (input, context) =>
        callTool(server, listed, input, context).catch((error: unknown) => {
          // The server may be gone, or may have changed the tool.
          catalog.invalidate(server.name);
          throw error;
        }),
    }));
  }

  async function callTool(
    server: Server,
    listed: ListedTool,
    input: JsonObject,
    context: ToolContext,
  ): Promise<string> {
    const { runId, signal, fetch } = context;
    const { name, entry } = server;
    const secrets = await readSecrets(context.spec, context.readSecret);
    signal.throwIfAborted();
    const key = JSON.stringify([name, entry.url, entry.headers, ...secrets]);
    const sessions = sessionsByRun.get(runId) ?? new Map<string, Promise<Connection>>();
    sessionsByRun.set(runId, sessions);

    for (let tries = 0; tries < 2; tries++) {
      const session = sessions.get(key) ?? connect(entry, { secrets, fetch }, async (connection) => connection);
      sessions.set(key, session);
      const forget = () => sessions.get(key) === session && sessions.delete(key);
      const connection = await session.catch((error: unknown) => {
        forget();
        throw new HoldfastError("tool_failed", `The MCP server ${name} failed, so nothing ran: ${messageOf(error)}`);
      });
      const output = await connection
        .call(listed, input, { signal, timeoutS: entry.timeout_s })
        .finally(() => connection.isLost && forget());
      if (output !== null) return output;
    }
    throw new HoldfastError("tool_failed", `The MCP server ${name} loses each session that it opens, so nothing ran.`);
  }

  return {
    refreshTools,
    tools: (spec) =>
      serversOf(spec).flatMap((server) => {
        const tools = toolsOf(server);
        return reasonToWithhold(server.name, tools, spec) ? [] : tools;
      }),
    onConfigured: (spec) => catalog.keepOnly(spec.mcp_servers),
    onEnded: ({ record }) => host.db.afterCommit(() => endSessions(record.id)),
    erase: () => catalog.keepOnly({}),
  };
}
