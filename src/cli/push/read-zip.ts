import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../../contract/errors.ts";
import { CommandError } from "../command-error.ts";
import { type Folder, filesUnder, isIgnored, sizeGuard } from "./read-folder.ts";

export const isZip = (path: string): boolean =>
  /\.zip$/i.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile() === true;

/** Reads a zip as a folder, without writing to disk. */
export async function readZip(file: string): Promise<Folder> {
  const { unzipSync } = await import("fflate");
  const count = sizeGuard(file);
  const ignored: string[] = [];
  const pathOf = (name: string) => name.replaceAll("\\", "/").replace(/^\.\//, "");

  function filter({ name, originalSize }: { name: string; originalSize: number }): boolean {
    const path = pathOf(name);
    if (path === "" || path.endsWith("/")) return false;
    if (isIgnored(path)) ignored.push(path);
    else count(path, originalSize);
    return !isIgnored(path);
  }

  try {
    const entries = Object.entries(unzipSync(readFileSync(file), { filter }));
    const files = new Map(entries.map(([name, bytes]) => [pathOf(name), Buffer.from(bytes)]));
    // Zipping a folder prefixes every path with the folder's name.
    const [top = ""] = /^[^/]+\//.exec([...files.keys()][0] ?? "") ?? [];
    const inner = filesUnder(files, top);
    if (files.size > 0) return { files: inner.size === files.size ? inner : files, skipped: [], ignored };
  } catch (error) {
    if (error instanceof CommandError) throw error;
    throw new CommandError(`${file} cannot be read as a zip (${messageOf(error)}). Export or zip it again.`);
  }
  throw new CommandError(`${file} has no files. An agent needs at least an agent.yaml.`);
}
