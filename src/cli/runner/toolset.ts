import pLimit from "p-limit";
import { schemaProblems } from "../../config/json-schema/validate.ts";
import { quote } from "../../config/report.ts";
import { messageOf } from "../../contract/errors.ts";
import type { LocalTool } from "../../sdk/client/runner.ts";
import { CommandError } from "../command-error.ts";
import { formatYamlError } from "../yaml-errors.ts";
import { commandTool } from "./command-tool.ts";
import { StdioServer } from "./mcp-server.ts";
import type { LoadedFile } from "./read-file.ts";

export interface Toolset {
  tools: LocalTool[];
  close(): Promise<void>;
}

/** Starts the file's MCP servers, and returns all of the file's tools. */
export async function openToolset(file: LoadedFile): Promise<Toolset> {
  const limit = pLimit(file.max_concurrent_calls);
  const tools: LocalTool[] = [];
  const add = (tool: LocalTool) => {
    if (tools.some(({ name }) => name === tool.name))
      throw new Error(`two tools are named ${quote(tool.name)}; rename one`);
    const run = withInputValidation(tool);
    tools.push({ ...tool, run: (call) => limit(run, call) });
  };
  for (const [name, entry] of Object.entries(file.commands)) add(commandTool(name, entry));

  const servers: StdioServer[] = [];
  const close = async () => void (await Promise.all(servers.map((server) => server.close())));
  for (const [name, entry] of Object.entries(file.mcp_servers)) {
    const server = new StdioServer(name, entry);
    servers.push(server);
    try {
      for (const tool of await server.tools()) add(tool);
    } catch (error) {
      await close();
      const message = `Fix or remove the MCP server ${quote(name)}, which cannot be used: ${messageOf(error)}`;
      throw new CommandError(formatYamlError(file.at("mcp_servers", name), message));
    }
  }
  return { tools, close };
}

/** The server validates the input too, but this machine's safety must not depend on that. */
function withInputValidation({ input_schema, run }: LocalTool): LocalTool["run"] {
  return async (call) => {
    const problems = schemaProblems(input_schema, call.input);
    if (problems.length === 0) return run(call);
    return { status: "invalid", output: `The runner refused the input. ${problems.join(" ")}` };
  };
}
