import { cpSync, existsSync, readdirSync } from "node:fs";
import { basename, resolve } from "node:path";
import { checkAgentName } from "../agent-name.ts";
import { command, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { shellQuote } from "../format.ts";
import { EXAMPLE_DIR } from "../paths.ts";
import { isIgnored } from "../push/read-folder.ts";
import { show } from "../terminal.ts";

export const init = command({
  name: "init",
  examples: ["holdfast init triage", "holdfast init agents/triage"],
})
  .argument("<name>", "the folder to create; its name is the agent's name")
  .action(async (name: string, options: JsonOption) => {
    const dir = resolve(name);
    const agent = basename(dir);
    await checkAgentName(agent, "Choose another.");
    if (existsSync(dir) && !readdirSync(dir).every(isIgnored)) {
      throw new CommandError(`${name} already has files in it. Choose another name, or push it as it is.`);
    }
    cpSync(EXAMPLE_DIR, dir, { recursive: true });

    show(options, { agent, dir }, () =>
      [
        `Created ${name}. It uses a scripted model until you change \`model:\` in its agent.yaml. Next:`,
        "",
        `  holdfast push ${shellQuote(name)}`,
        `  holdfast run ${agent} "Hello"`,
      ].join("\n"),
    );
  });
