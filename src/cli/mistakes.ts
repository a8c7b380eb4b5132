import type { Place, Report } from "../config/report.ts";
import { CommandError } from "./command-error.ts";

export const mistakeAt = ({ path, line }: Place, message: string): string => `${path}:${line ?? 1}: ${message}`;

/** Lists all errors in a YAML file, one per line. */
export function mistakesIn(subject: string, report: Report): CommandError {
  const mistakes = report.diagnostics().map((diagnostic) => mistakeAt(diagnostic, diagnostic.message));
  return new CommandError([`${subject} has errors.`, ...mistakes].join("\n"));
}
