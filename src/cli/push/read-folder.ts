import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { CommandError } from "../command-error.ts";

/** Hidden files hold version control, editor state and secrets (.git, .obsidian, .env). The rest is junk. */
const IGNORED_NAME = /^\.|^~\$|~$|^#.*#$|^(node_modules|__MACOSX|__pycache__|thumbs\.db|desktop\.ini)$/i;

export const isIgnored = (path: string) => path.split("/").some((name) => IGNORED_NAME.test(name));

export type Files = Map<string, Buffer>;

export interface Folder {
  files: Files;
  /** Symbolic links, which could point anywhere on this machine, and other special files. */
  skipped: string[];
  /** Hidden and junk files. An ignored folder is listed without its contents. */
  ignored: string[];
}

export const isFolder = (dir: string): boolean => statSync(dir, { throwIfNoEntry: false })?.isDirectory() === true;

const hashes = new WeakMap<Buffer, string>();

export function sha256(bytes: Buffer): string {
  const hash = hashes.get(bytes) ?? createHash("sha256").update(bytes).digest("hex");
  hashes.set(bytes, hash);
  return hash;
}

/** Rejects a folder that exceeds the upload limits, before all of it is read into memory. */
export function sizeGuard(name: string): (path: string, size: number) => void {
  let files = 0;
  let bytes = 0;
  return (path, size) => {
    files += 1;
    bytes += size;
    const exceeded = [
      size > LIMITS.commitBytes && `${LIMITS.commitBytes / MIB} MiB a file`,
      files > LIMITS.uploadFiles && `${LIMITS.uploadFiles} files`,
      bytes > LIMITS.uploadBytes && `${LIMITS.uploadBytes / MIB} MiB`,
    ].find(Boolean);
    if (!exceeded) return;
    throw new CommandError(`${name} exceeds the limit of ${exceeded} at ${path}. Remove unneeded files.`);
  };
}

/** Lets a watched folder be reread and rehashed only where it has changed. */
const lastRead = new Map<string, { stamp: string; bytes: Buffer }>();

export function readFolder(dir: string, { mayBeEmpty = false } = {}): Folder {
  if (!isFolder(dir)) {
    throw new CommandError(`${dir} is not a folder. Pass an agent's folder, or run \`holdfast init NAME\`.`);
  }
  const folder: Folder = { files: new Map(), skipped: [], ignored: [] };
  const count = sizeGuard(dir);

  function addFile(path: string): void {
    const file = join(dir, path);
    const { size, ino, mtimeMs, ctimeMs } = statSync(file);
    count(path, size);
    const stamp = [size, ino, mtimeMs, ctimeMs].join();
    const cached = lastRead.get(file);
    const bytes = cached?.stamp === stamp ? cached.bytes : readFileSync(file);
    lastRead.set(file, { stamp, bytes });
    folder.files.set(path, bytes);
  }

  function addFolder(prefix: string): void {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (isIgnored(entry.name)) folder.ignored.push(path);
      else if (entry.isDirectory()) addFolder(`${path}/`);
      else if (entry.isFile()) addFile(path);
      else folder.skipped.push(path);
    }
  }

  addFolder("");
  if (folder.files.size > 0 || mayBeEmpty) return folder;
  throw new CommandError(`${dir} has no files. An agent needs at least an agent.yaml.`);
}

/** Returns the files under a prefix that ends in a slash, with the prefix removed from their paths. */
export function filesUnder(files: Files, prefix: string): Files {
  const under = [...files].filter(([path]) => path.startsWith(prefix));
  return new Map(under.map(([path, bytes]) => [path.slice(prefix.length), bytes]));
}
