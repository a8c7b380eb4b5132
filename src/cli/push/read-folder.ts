import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { CommandError } from "../command-error.ts";

/** Hidden names hold version control, editors' state and secrets (.git, .obsidian, .env); the rest is litter. */
const IGNORED_NAME = /^\.|~$|^(node_modules|__MACOSX|__pycache__|thumbs\.db|desktop\.ini)$/i;

export const isIgnored = (path: string) => path.split("/").some((name) => IGNORED_NAME.test(name));

export interface Folder {
  files: Map<string, Buffer>;
  /** Links, which could lead to anything on this machine, and whatever else is neither file nor folder. */
  skipped: string[];
}

export function readFolder(dir: string): Folder {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CommandError(`${dir} is not a folder. Name an agent's folder, or make one with \`holdfast init NAME\`.`);
  }
  const folder: Folder = { files: new Map(), skipped: [] };
  let bytes = 0;

  function addFile(path: string): void {
    bytes += statSync(join(dir, path)).size;
    if (bytes > LIMITS.commitBytes || folder.files.size === LIMITS.commitFiles) {
      const limit = `${LIMITS.commitFiles} files and ${LIMITS.commitBytes / MIB} MiB`;
      throw new CommandError(`${dir} passes the limit of ${limit} at ${path}. Move out what the agent does not need.`);
    }
    folder.files.set(path, readFileSync(join(dir, path)));
  }

  function addFolder(prefix: string): void {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (isIgnored(entry.name)) continue;
      if (entry.isDirectory()) addFolder(`${path}/`);
      else if (entry.isFile()) addFile(path);
      else folder.skipped.push(path);
    }
  }

  addFolder("");
  if (folder.files.size === 0) throw new CommandError(`${dir} has no files. An agent needs at least an agent.yaml.`);
  return folder;
}
