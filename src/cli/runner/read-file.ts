import { dirname, resolve } from "node:path";
import { checkYaml, readYaml } from "../../config/checked-yaml.ts";
import { createReport, quote, type SourceLocation } from "../../config/report.ts";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";
import { isFolder } from "../push/read-folder.ts";
import { yamlFileError } from "../yaml-errors.ts";
import { RunnerFile } from "./schema.ts";

export interface LoadedFile extends RunnerFile {
  at(...keys: PropertyKey[]): SourceLocation;
}

/** Reads a runner file, and resolves each `cwd` relative to it. Throws one error that lists all problems. */
export function readRunnerFile(path: string): LoadedFile {
  const text = readTextIfPresent(path);
  if (text === undefined) throw new CommandError(`There is no ${path}. Pass the file that lists the runner's tools.`);

  const report = createReport();
  const yaml = readYaml({ path, text }, report);
  const file = yaml && checkYaml(yaml, RunnerFile, report);
  if (yaml && file) {
    for (const section of ["commands", "mcp_servers"] as const) {
      for (const [name, entry] of Object.entries(file[section])) {
        entry.cwd = resolve(dirname(path), entry.cwd);
        if (isFolder(entry.cwd)) continue;
        report.error(yaml.at(section, name, "cwd"), `${quote(entry.cwd)} is not a folder; create it or fix \`cwd\``);
      }
    }
    if (!report.failed()) return { ...file, at: yaml.at };
  }
  throw yamlFileError("The runner file", report);
}
