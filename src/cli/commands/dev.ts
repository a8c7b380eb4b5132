import { flushCompileCache } from "node:module";
import { InvalidArgumentError } from "commander";
import { command, type JsonOption } from "../command.ts";
import { banner } from "../dev/banner.ts";
import type { ServeOptions } from "../dev/serve.ts";
import { DEFAULT_PORT, DEFAULT_STATE } from "../paths.ts";
import { show } from "../terminal.ts";

export const dev = command({
  name: "dev",
  description: "Run Holdfast on this machine, with no account and no network",
  examples: ["holdfast dev", "ANTHROPIC_API_KEY=... holdfast dev --port 9000 --state ~/agents/state"],
})
  .option("--port <port>", "the port on 127.0.0.1; 0 takes any free one", parsePort, DEFAULT_PORT)
  .option("--state <dir>", "the folder that keeps all data", DEFAULT_STATE)
  .option("--no-example", "leave a fresh state without the example agent")
  .action(async (options: ServeOptions & JsonOption) => {
    // Loaded here, so that the other commands start without Miniflare.
    const { serve } = await import("../dev/serve.ts");
    show(options, await serve(options), banner);
    // Node would write the cache on exit, which a killed server never reaches.
    flushCompileCache();
  });

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("A port is 0 to 65535.");
  return Number(text);
}
