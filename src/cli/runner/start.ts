import { createClient } from "../../sdk/client/index.ts";
import { type LocalTool, type RunnerEvent, serveTools } from "../../sdk/client/runner.ts";
import type { JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { resolveCredentials } from "../connect.ts";
import { excerpt, plural } from "../format.ts";
import { show } from "../terminal.ts";
import { readRunnerFile } from "./read-file.ts";
import { openToolset } from "./toolset.ts";

const INPUT_SHOWN_CHARS = 200;

export interface StartOptions extends JsonOption {
  name?: string;
}

/** Serves a file's tools until the process gets a signal, and logs each connection and call. */
export async function startRunner(path: string, options: StartOptions): Promise<void> {
  if (process.platform === "win32") throw new CommandError("A runner needs process groups. Start it under WSL.");
  const file = readRunnerFile(path);
  const { url, token } = resolveCredentials();
  const client = createClient({ url, token });
  const name = options.name ?? file.name;
  const { tools, close } = await openToolset(file);

  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());

  let lastReason: string | undefined;
  function onEvent(event: RunnerEvent): void {
    if (event.type === "connected") {
      const names = tools.map((tool) => tool.name);
      const line = `${name} is connected to ${url} with ${plural(names.length, "tool")}: ${names.join(", ")}`;
      show(options, { ...event, name, tools: names }, () => line);
    } else if (event.reason !== lastReason) show(options, event, () => `${event.reason} Reconnecting.`);
    lastReason = event.type === "away" ? event.reason : undefined;
  }

  try {
    const logged = tools.map((tool) => withLog(tool, options));
    await serveTools({ client, url, name, tools: logged, heartbeatS: file.heartbeat_s, signal: stop.signal, onEvent });
  } finally {
    await close();
  }
}

function withLog(tool: LocalTool, options: JsonOption): LocalTool {
  const run: LocalTool["run"] = async (call) => {
    const { key, agent, input } = call;
    const shown = excerpt(JSON.stringify(input), INPUT_SHOWN_CHARS);
    show(options, { type: "call", key, agent, tool: tool.name, input }, () => `→ ${agent}: ${tool.name} ${shown}`);
    const result = await tool.run(call);
    const status = call.signal.aborted ? "stopped" : result.status;
    show(options, { type: "end", key, agent, tool: tool.name, status }, () => `← ${agent}: ${tool.name} ${status}`);
    return result;
  };
  return { ...tool, run };
}
