import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../src/cli/paths.ts";

/** Writes the declarations of a project in this folder. */
export async function buildTypes(project: string, ...flags: string[]): Promise<void> {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  await promisify(execFile)(process.execPath, [tsc, "-p", join(import.meta.dirname, project), ...flags]);
}
