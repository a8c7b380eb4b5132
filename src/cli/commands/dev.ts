import { flushCompileCache } from "node:module";
import { InvalidArgumentError } from "commander";
import { createClient } from "../../sdk/client/index.ts";
import { command, type JsonOption } from "../command.ts";
import { banner } from "../dev/banner.ts";
import type { ServeOptions } from "../dev/serve.ts";
import { readVariables } from "../dev/variables.ts";
import { DEFAULT_PORT, DEFAULT_STATE } from "../paths.ts";
import { resolveWatchTarget, watchFolder } from "../push/watch.ts";
import { show } from "../terminal.ts";

export const dev = command({
  name: "dev",
  examples: [
    "holdfast dev",
    "holdfast dev --watch agents/*",
    "ANTHROPIC_API_KEY=... holdfast dev --port 9000 --state ~/agents/state",
  ],
})
  .option("--port <port>", "the port on 127.0.0.1; 0 picks a free one", parsePort, DEFAULT_PORT)
  .option("--state <dir>", "the folder that stores all data", DEFAULT_STATE)
  .option("--no-example", "do not add the example agent to a new state folder")
  .option("--watch <dirs...>", "sync these folders with their agents, in both directions")
  .action(async (options: ServeOptions & JsonOption & { watch?: string[] }) => {
    const watched = await Promise.all((options.watch ?? []).map(resolveWatchTarget));
    // Imported lazily, so that other commands start without Miniflare.
    const { serve } = await import("../dev/serve.ts");
    const serving = await serve(options);
    show(options, serving, banner);
    // Node writes the cache on exit, which does not happen if the server is killed.
    flushCompileCache();

    const token = serving.token ?? readVariables().HOLDFAST_ADMIN_TOKEN ?? "";
    for (const folder of watched) void watchFolder({ ...folder, client: createClient({ url: serving.url, token }) });
  });

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected a port from 0 to 65535.");
  return Number(text);
}
