import { messageOf } from "../../contract/errors.ts";
import { type AgentHost, hideSecrets, readSecrets, remoteToolName, withheldBecause } from "../../core/index.ts";
import { connect, type McpServerSpec, toListing } from "../mcp/index.ts";
import type { Standing } from "../runners/index.ts";
import { fail, orPass, pass, type Result, warn } from "./finding.ts";

const MAX_SAID_CHARS = 500;

/** A handshake of its own, since the list that runs use may be minutes old. */
export async function checkServer(host: AgentHost, name: string, entry: McpServerSpec): Promise<Result[]> {
  const { spec } = host.files;
  const secrets = await readSecrets(spec, (secret) => host.platform.secrets.read(secret));
  const said = (text: string) => hideSecrets(text, secrets).slice(0, MAX_SAID_CHARS).toWellFormed();
  const remedy = `Check mcp_servers.${name} in agent.yaml, and the server.`;
  try {
    const served = await connect(entry, { secrets, fetch: host.platform.fetch }, async (connection, signal) => {
      const tools = await connection.list(signal);
      void connection.close();
      return tools;
    });
    const { tools, warnings } = toListing(name, entry, served.tools, served.leftOut);
    const named = tools.map((tool) => ({ ...tool, name: remoteToolName(name, tool.name) }));
    const withheld = named.length > 0 ? withheldBecause(name, named, spec) : undefined;
    return orPass(
      [...(withheld ? [fail(said(withheld), remedy)] : []), ...warnings.map((text) => warn(said(text), remedy))],
      `${name} answers. Tools: ${tools.length}.`,
    );
  } catch (error) {
    return [fail(`The MCP server ${name} failed: ${said(messageOf(error))}`, remedy)];
  }
}

export function checkRunner(name: string, standing: Standing): Result {
  const start = "Start it with `holdfast runner`.";
  switch (standing.kind) {
    case "unknown":
      return fail(`The runner ${name} has never connected, so its tools are missing.`, start);
    case "confined":
      return fail(`The token of the runner ${name} is not for this agent.`, "Start it with one that is.");
    case "known":
      return standing.connected
        ? pass(`${name} is connected. Tools: ${standing.tools.length}.`)
        : warn(`The runner ${name} is away.`, start);
  }
}
