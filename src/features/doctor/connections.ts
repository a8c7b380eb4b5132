import type { AnswerDestination } from "../../contract/destinations.ts";
import { messageOf } from "../../contract/errors.ts";
import {
  type AgentHost,
  hideSecrets,
  type Platform,
  readSecrets,
  reasonToWithhold,
  remoteToolName,
} from "../../core/index.ts";
import { notifierOf } from "../alerts/index.ts";
import { connect, type McpServerSpec, toListing } from "../mcp/index.ts";
import { runnerOf } from "../runners/index.ts";
import { fail, orPass, pass, type Result, warn } from "./finding.ts";

const MAX_MESSAGE_CHARS = 500;
/** Retries reach this many after about 25 seconds, so a receiver's restart stays a warning. */
const FAILURES_TO_FAIL = 5;

/** Opens a new connection, since the tool list that runs use may be minutes old. */
export async function checkServer(host: AgentHost, name: string, entry: McpServerSpec): Promise<Result[]> {
  const { spec } = host.files;
  const secrets = await readSecrets(spec, (secret) => host.platform.secrets.read(secret));
  const redact = (text: string) => hideSecrets(text, secrets).slice(0, MAX_MESSAGE_CHARS).toWellFormed();
  const remedy = `Check mcp_servers.${name} in agent.yaml, and the server.`;
  try {
    const served = await connect(entry, { secrets, fetch: host.platform.fetch }, async (connection, signal) => {
      const tools = await connection.list(signal);
      void connection.close();
      return tools;
    });
    const { tools, warnings } = toListing(name, entry, served.tools, served.leftOut);
    const named = tools.map((tool) => ({ ...tool, name: remoteToolName(name, tool.name) }));
    const withheld = named.length > 0 ? reasonToWithhold(name, named, spec) : undefined;
    return orPass(
      [...(withheld ? [fail(redact(withheld), remedy)] : []), ...warnings.map((text) => warn(redact(text), remedy))],
      `${name} answers. Tools: ${tools.length}.`,
    );
  } catch (error) {
    return [fail(`The MCP server ${name} failed: ${redact(messageOf(error))}`, remedy)];
  }
}

export async function checkRunner(
  { platform, agent }: Pick<AgentHost, "platform" | "agent">,
  name: string,
): Promise<Result> {
  const state = await runnerOf(platform, name).standing(agent);
  const start = "Start it with `holdfast runner`.";
  switch (state.kind) {
    case "unknown":
      return fail(`The runner ${name} has never connected, so its tools are missing.`, start);
    case "confined":
      return fail(`The token of the runner ${name} is not for this agent.`, "Start it with one that is.");
    case "known":
      return state.connected
        ? pass(`${name} is connected. Tools: ${state.tools.length}.`)
        : warn(`The runner ${name} is disconnected.`, start);
  }
}

export async function checkDestinations(destinations: AnswerDestination[], platform: Platform): Promise<Result[]> {
  if (destinations.length === 0) return [];
  const failing = await notifierOf(platform).failing(destinations);
  const remedy =
    "Fix the receiver or its URL. The next message that it accepts clears this, as does `holdfast alerts test`.";
  const problems = failing.map(({ destination, answer, failures, refused }) => {
    const message = `Alerts and answers cannot be delivered to ${destination}. Failed attempts: ${failures}. The last: ${answer}`;
    return refused || failures >= FAILURES_TO_FAIL ? fail(message, remedy) : warn(message, remedy);
  });
  return orPass(problems, "Every destination accepted its last message.");
}
