import { Command, InvalidArgumentError } from "commander";
import { CommandError } from "./command-error.ts";
import { reportFailure } from "./failure.ts";

export interface JsonOption {
  json?: boolean;
}

interface Definition {
  name: string;
  /** A top-level command defaults to its summary in command-list.ts. */
  description?: string;
  /** Complete command lines, shown by `--help`. */
  examples: string[];
}

/** Parsing has failed, so `--json` must be looked up in the raw arguments. */
function reportUsageError(text: string, write: (text: string) => void): void {
  if (!process.argv.includes("--json")) write(text);
  else reportFailure(new CommandError(text.replace(/^error: /, "").trim()), { json: true });
}

function baseCommand({ name, description = "", examples }: Definition): Command {
  return new Command(name)
    .description(description)
    .configureOutput({ outputError: reportUsageError })
    .showHelpAfterError("(run with --help for usage)")
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export const command = (definition: Definition): Command =>
  baseCommand(definition).option("--json", "print the result as JSON");

/** A command with subcommands. It has no options of its own, since they would shadow the subcommands'. */
export function commandGroup(definition: Definition & { defaultCommand?: Command; subcommands: Command[] }): Command {
  const group = baseCommand(definition);
  if (definition.defaultCommand) group.addCommand(definition.defaultCommand, { isDefault: true });
  for (const subcommand of definition.subcommands) group.addCommand(subcommand);
  return group;
}

/** Stricter than `Number`, which parses an empty string as zero. The API checks the range. */
export function parseNumber(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InvalidArgumentError("Expected a number, such as 5 or 0.25.");
  return Number(text);
}

/** For options that take `a,b` and may be repeated. */
export function parseList(text: string, earlier: string[] = []): string[] {
  const entries = text.split(",").map((entry) => entry.trim());
  return [...earlier, ...entries.filter((entry) => entry !== "")];
}
