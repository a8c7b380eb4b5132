import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { hasCode } from "./command-error.ts";
import { COMMANDS } from "./command-list.ts";
import { reportFailure } from "./failure.ts";

const EPILOGUE = `
Environment:
  HOLDFAST_URL    where Holdfast runs (default: the "holdfast dev" of this folder, else the login)
  HOLDFAST_TOKEN  a token for it (default: that dev's or that login's)

Examples:
  holdfast dev
  holdfast init triage && holdfast push triage
  holdfast run triage "Hello"
  holdfast costs --help`;

/** What a shell reports for a process that SIGPIPE has ended. */
const EXIT_BROKEN_PIPE = 141;

const program = new Command("holdfast")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .helpCommand(false)
  .addHelpText("after", EPILOGUE);

async function loadCommand(name: string): Promise<Command> {
  const exported: unknown[] = Object.values(await import(`./commands/${name}.ts`));
  const command = exported.filter((value) => value instanceof Command).find((value) => value.name() === name);
  if (!command) throw new Error(`commands/${name}.ts exports no command of that name.`);
  return command;
}

// No option of the program takes a value, so the first other argument names the command. The rest are only listed.
const requested = process.argv.slice(2).find((argument) => !argument.startsWith("-"));
for (const [heading, summaries] of Object.entries(COMMANDS)) {
  for (const [name, summary] of Object.entries(summaries)) {
    const command = name === requested ? await loadCommand(name) : new Command(name);
    command.summary(summary).description(command.description() || summary);
    program.addCommand(command.helpGroup(heading));
  }
}

let json = false;
program.hook("preAction", (_, command) => {
  json = command.opts().json === true;
});

process.stdout.on("error", (error) => {
  if (!hasCode(error, "EPIPE")) throw error;
  process.exit(EXIT_BROKEN_PIPE);
});

await program.parseAsync().catch((error: unknown) => reportFailure(error, { json }));
