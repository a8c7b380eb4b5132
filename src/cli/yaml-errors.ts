import type { Report, SourceLocation } from "../config/report.ts";
import { CommandError } from "./command-error.ts";

export const formatYamlError = ({ path, line }: SourceLocation, message: string): string =>
  `${path}:${line ?? 1}: ${message}`;

/** Lists all errors in a YAML file, one per line. */
export function yamlFileError(subject: string, report: Report): CommandError {
  const lines = report.diagnostics().map((diagnostic) => formatYamlError(diagnostic, diagnostic.message));
  return new CommandError([`${subject} has errors.`, ...lines].join("\n"));
}
