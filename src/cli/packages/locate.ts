import { isAbsolute, join } from "node:path";
import { CommandError } from "../command-error.ts";
import { isFolder, readFolder } from "../push/read-folder.ts";
import { findRoot, integrityOf, LOCK_FILE, packageDir, readLock } from "./lock.ts";

export class NotInstalledError extends CommandError {}

/** Resolves a path or `@package/path` to a folder, relative to `from`. A package must match the lock file. */
export async function locate(reference: string, from: string): Promise<string> {
  if (!reference.startsWith("@")) return isAbsolute(reference) ? reference : join(from, reference);

  const [name = "", ...inside] = reference.slice(1).split("/");
  const root = findRoot(from);
  const locked = root === undefined ? undefined : (await readLock(root)).get(name);
  if (root === undefined || !locked)
    throw new NotInstalledError(
      `No ${LOCK_FILE} at or above ${from} has the package @${name}. Add it with \`holdfast add SOURCE\`.`,
    );

  const dir = packageDir(root, name);
  if (!isFolder(dir)) throw new CommandError(`@${name} is in ${LOCK_FILE}, but not installed. Run \`holdfast add\`.`);
  if (integrityOf(readFolder(dir, { mayBeEmpty: true }).files) !== locked.integrity)
    throw new CommandError(
      `@${name} does not match ${LOCK_FILE}. \`holdfast add\` restores it; make changes in a folder that extends it.`,
    );
  if (inside.includes("..") || !isFolder(join(dir, ...inside)))
    throw new CommandError(`@${name} has no folder ${inside.join("/")}. \`holdfast add\` lists its contents.`);
  return join(dir, ...inside);
}
