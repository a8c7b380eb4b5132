import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";
import { type Files, sha256 } from "../push/read-folder.ts";

export const LOCK_FILE = "holdfast.lock";

/** Located next to the lock file. It is hidden, so it is never pushed as part of a folder. */
export const PACKAGES_DIR = ".holdfast-packages";

export const PACKAGE_NAME = /^[a-z0-9][a-z0-9_-]{0,62}$/;

export interface LockEntry {
  /** A git URL, or a path relative to the lock file. */
  source: string;
  /** The requested branch, tag or commit. Set only for git packages. */
  ref?: string;
  commit?: string;
  /** A hash of every path and its contents. */
  integrity: string;
}

export type LockEntries = Map<string, LockEntry>;

export const packageDir = (root: string, name: string) => join(root, PACKAGES_DIR, name);

export function integrityOf(files: Files): string {
  const lines = [...files].map(([path, bytes]) => `${sha256(bytes)}  ${path.normalize()}\n`);
  return `sha256-${sha256(Buffer.from(lines.sort().join("")))}`;
}

/** The nearest folder at or above `dir` that has a lock file. */
export function findRoot(dir: string): string | undefined {
  const here = resolve(dir);
  if (existsSync(join(here, LOCK_FILE))) return here;
  return dirname(here) === here ? undefined : findRoot(dirname(here));
}

export async function readLock(root: string): Promise<LockEntries> {
  const file = join(root, LOCK_FILE);
  const text = readTextIfPresent(file);
  if (text === undefined) return new Map();
  const z = await import("zod");
  const LockEntry = z.strictObject({
    source: z.string(),
    ref: z.string().optional(),
    commit: z
      .string()
      .regex(/^[0-9a-f]{40,64}$/)
      .optional(),
    integrity: z.string(),
  });
  const Lock = z.strictObject({ version: z.literal(1), packages: z.record(z.string().regex(PACKAGE_NAME), LockEntry) });
  try {
    return new Map(Object.entries(Lock.parse(JSON.parse(text)).packages));
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : String(error);
    throw new CommandError(`${file} cannot be read. Fix it, or delete it and add the packages again.\n${why}`);
  }
}

export function writeLock(root: string, entries: LockEntries): void {
  const packages = Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
  writeFileSync(join(root, LOCK_FILE), `${JSON.stringify({ version: 1, packages }, null, 2)}\n`);
}
