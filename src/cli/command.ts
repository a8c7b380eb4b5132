import { Command, InvalidArgumentError } from "commander";
import { CommandError } from "./command-error.ts";
import { reportFailure } from "./failure.ts";

export interface JsonOption {
  json?: boolean;
}

interface Definition {
  name: string;
  description: string;
  /** Whole command lines, shown by `--help`. */
  examples: string[];
}

/** The line was not parsed to its end, so `--json` is looked for in its words. */
function reportMisuse(text: string, write: (text: string) => void): void {
  if (!process.argv.includes("--json")) write(text);
  else reportFailure(new CommandError(text.replace(/^error: /, "").trim()), { json: true });
}

/** A command that has subcommands. It takes no options, or it would swallow theirs. */
export function commandGroup({ name, description, examples }: Definition): Command {
  return new Command(name)
    .description(description)
    .configureOutput({ outputError: reportMisuse })
    .showHelpAfterError("(--help shows how to use it)")
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export function command(definition: Definition): Command {
  return commandGroup(definition).option("--json", "print the result as JSON");
}

/** Stricter than `Number`, to which a blank is zero. The API checks the range. */
export function parseNumber(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InvalidArgumentError("Give a number, such as 5 or 0.25.");
  return Number(text);
}

/** For options that take `a,b` and may be repeated. */
export function parseList(text: string, earlier: string[] = []): string[] {
  const entries = text.split(",").map((entry) => entry.trim());
  return [...earlier, ...entries.filter((entry) => entry !== "")];
}
