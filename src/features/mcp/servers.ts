import type { AgentSpec } from "../../config/agent-spec.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { readSecrets, remoteToolName, type Tool, type ToolContext, withheldBecause } from "../../core/index.ts";
import type { JsonObject } from "../../models/types.ts";
import { Catalog, type CatalogOptions } from "./catalog.ts";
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

/** An agent's MCP servers. A run has its own session with each, so what a server keeps for one never reaches another. */
export class McpServers {
  readonly catalog: Catalog;
  /** By run, then by the server's name, address and secrets. */
  readonly #sessions = new Map<string, Map<string, Promise<Connection>>>();

  constructor(options: CatalogOptions) {
    this.catalog = new Catalog(options);
  }

  /** Gives the warnings for a run that starts now. */
  async refresh(spec: AgentSpec): Promise<string[]> {
    const warnings = serversOf(spec).map(async (server) => {
      const failure = await this.catalog.refresh(server.name, server.entry, spec);
      const listing = this.catalog.listing(server.name, server.entry);
      const tools = this.#toolsOf(server);
      const withheld = tools.length > 0 ? withheldBecause(server.name, tools, spec) : undefined;
      return [failure, ...(listing?.warnings ?? []), withheld].filter((warning) => warning !== undefined);
    });
    return (await Promise.all(warnings)).flat();
  }

  tools(spec: AgentSpec): Tool[] {
    return serversOf(spec).flatMap((server) => {
      const tools = this.#toolsOf(server);
      return withheldBecause(server.name, tools, spec) ? [] : tools;
    });
  }

  endSessions(runId: string): void {
    for (const session of this.#sessions.get(runId)?.values() ?? []) {
      session.then((connection) => connection.close()).catch(() => {});
    }
    this.#sessions.delete(runId);
  }

  #toolsOf(server: Server): Tool[] {
    const { url, headers, risk, risks } = server.entry;
    return (this.catalog.listing(server.name, server.entry)?.tools ?? []).map((listed) => ({
      ...listed,
      name: remoteToolName(server.name, listed.name),
      risk: ownValue(risks, listed.name) ?? risk,
      writes: "unknown",
      idempotent: false,
      serverValidates: true,
      definition: { url, headers },
      run: (input, context) =>
        this.#call(server, listed, input, context).catch((error: unknown) => {
          // The server may be gone, or may have changed the tool.
          this.catalog.doubt(server.name);
          throw error;
        }),
    }));
  }

  async #call(server: Server, listed: ListedTool, input: JsonObject, context: ToolContext): Promise<string> {
    const { runId, signal, fetch } = context;
    const { name, entry } = server;
    const secrets = await readSecrets(context.spec, context.readSecret);
    signal.throwIfAborted();
    const key = JSON.stringify([name, entry.url, entry.headers, ...secrets]);
    const sessions = this.#sessions.get(runId) ?? new Map<string, Promise<Connection>>();
    this.#sessions.set(runId, sessions);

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
}
