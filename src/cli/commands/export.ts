import { existsSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { plural } from "../format.ts";
import { streamToFile } from "../stream-to-file.ts";
import { show } from "../terminal.ts";

const exportAgent = command({
  name: "export",
  examples: ["holdfast export triage", "holdfast export triage -o backups/triage.zip --force"],
})
  .argument("<agent>", "the agent's name")
  .option("-o, --output <file>", "where to save it (default: AGENT.zip)")
  .option("--force", "overwrite an existing file")
  .action(async (agent: string, options: JsonOption & { output?: string; force?: boolean }) => {
    const file = options.output ?? `${agent}.zip`;
    if (existsSync(file) && !options.force)
      throw new CommandError(`${file} already exists. Choose another name with --output, or add --force.`);

    const { body } = await connect().raw("GET /v1/agents/{agent}/export", { params: { agent } });
    await streamToFile(file, (stream) => pipeline(body ?? [], stream));
    const saved = { agent, file, bytes: statSync(file).size };
    show(options, saved, ({ bytes }) => `Saved ${agent} as ${file} (${plural(bytes, "byte")}).`);
  });

export { exportAgent as export };
