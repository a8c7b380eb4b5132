import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { excerpt, plural, time } from "../format.ts";
import { showList } from "../list.ts";
import type { StartOptions } from "../runner/start.ts";
import { show } from "../terminal.ts";

const DEFAULT_FILE = "runner.yaml";
const EXAMPLES = {
  start: ["holdfast runner", "holdfast runner tools/runner.yaml --name laptop"],
  check: ["holdfast runner check tools/runner.yaml"],
  list: ["holdfast runner list"],
  forget: ["holdfast runner forget laptop"],
};

const start = command({
  name: "start",
  description: "Serve the tools in a runner file until stopped (the default)",
  examples: EXAMPLES.start,
})
  .argument("[file]", "the runner file", DEFAULT_FILE)
  .option("--name <runner>", "the runner's name (default: the name in the file)")
  .action(async (path: string, options: StartOptions) => {
    // Imported lazily, so that other commands start without zod and the MCP client.
    const { startRunner } = await import("../runner/start.ts");
    await startRunner(path, options);
  });

const check = command({
  name: "check",
  description: "Validate a runner file without running anything",
  examples: EXAMPLES.check,
})
  .argument("[file]", "the runner file", DEFAULT_FILE)
  .action(async (path: string, options: JsonOption) => {
    const { readRunnerFile } = await import("../runner/read-file.ts");
    const file = readRunnerFile(path);
    const [commands, mcp_servers] = [Object.keys(file.commands), Object.keys(file.mcp_servers)];
    const counts = `${plural(commands.length, "command")} and ${plural(mcp_servers.length, "MCP server")}`;
    show(options, { name: file.name, commands, mcp_servers }, () => `The runner ${file.name} has ${counts}.`);
  });

const list = command({ name: "list", description: "List the runners", examples: EXAMPLES.list })
  .option("--agent <agent>", "only runners that this agent has used")
  .action(async ({ agent, json }: JsonOption & { agent?: string }) => {
    await showList({
      json,
      read: (client, page) => client.request("GET /v1/runners", { query: { ...page, agent } }),
      cells: {
        NAME: (runner) => runner.name,
        STATE: (runner) => (runner.connected ? "connected" : "disconnected"),
        SINCE: (runner) => time(runner.since),
        "USED BY": (runner) => excerpt(runner.used_by.join(", ")),
        TOOLS: (runner) => excerpt(runner.tools.map(({ name }) => name).join(", ")),
      },
      whenEmpty: "No runners. Start one with `holdfast runner FILE`.",
    });
  });

const forget = command({
  name: "forget",
  description: "Remove a disconnected runner, which frees its name",
  examples: EXAMPLES.forget,
})
  .argument("<runner>")
  .action(async (runner: string, options: JsonOption) => {
    const reply = await connect().request("DELETE /v1/runners/{runner}", { params: { runner } });
    show(options, reply, () => `Forgot ${runner}.`);
  });

export const runner = commandGroup({
  name: "runner",
  examples: Object.values(EXAMPLES).flat(),
  defaultCommand: start,
  subcommands: [check, list, forget],
});
