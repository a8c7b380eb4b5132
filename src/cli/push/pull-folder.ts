import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, posix } from "node:path";
import pMap from "p-map";
import { INHERITED } from "../../config/inherited-paths.ts";
import { noSuchAgent } from "../../contract/errors.ts";
import { ApiError } from "../../sdk/client/index.ts";
import { hasCode } from "../command-error.ts";
import { compareFolder, type SyncTarget } from "./compare-folder.ts";
import { DOWNLOAD_CONCURRENCY, download } from "./download.ts";
import type { MergedDifference } from "./merge-files.ts";
import type { OnProgress } from "./send.ts";

/** Holds the folder's copies of the files that a pull overwrote. It is hidden, so it is never pushed. */
const REPLACED_DIR = ".holdfast-replaced";

export interface PullOptions extends SyncTarget {
  dryRun?: boolean;
  /** Use the agent's copy of files that both sides changed. */
  overwrite?: boolean;
  onProgress?: OnProgress;
}

export interface PullResult {
  agent: string;
  head: string;
  changed: string[];
  /** The subset of `changed` that was deleted. */
  deleted: string[];
  /** The subset of `changed` that was merged from both sides. */
  merged: string[];
  /** Changed on both sides, and left unmodified in the folder. */
  conflicts: string[];
  /** Not written, because the name is invalid on this file system or is already in use. */
  blocked: string[];
  /** Where the overwritten files were backed up. */
  saved_in: string | null;
}

export const missingAgent = (agent: string) =>
  new ApiError({ status: 404, code: "not_found", message: noSuchAgent(agent).message });

/** Fetches the agent's changes, and keeps the folder's own. */
export async function pullFolder(options: PullOptions): Promise<PullResult> {
  const { agent, dir, base, dryRun, overwrite, onProgress } = options;
  const { head, files, inherits, differences } = await compareFolder(options, { mayBeEmpty: true });
  if (head === undefined) throw missingAgent(agent);

  const theirs = differences.filter(
    ({ path, changed_in }) => changed_in !== "folder" && !(inherits && path.startsWith(INHERITED)),
  );
  const mergeOf = ({ merged }: MergedDifference) => (overwrite ? undefined : merged);
  const isConflict = ({ changed_in, merged }: MergedDifference) => changed_in === "both" && !overwrite && !merged;
  const wanted = theirs.filter((difference) => !isConflict(difference));
  const replaced = overwrite ? theirs.filter(({ changed_in }) => changed_in === "both") : [];
  const savedIn = join(dir, REPLACED_DIR, new Date().toISOString().replaceAll(":", ""));

  const blocked = new Set<string>();
  const total = { files: wanted.length, bytes: wanted.reduce((sum, { file }) => sum + (file?.size ?? 0), 0) };
  const done = { files: 0, bytes: 0 };
  async function applyChange(difference: MergedDifference): Promise<void> {
    const { path, file } = difference;
    const stored = file && (await download(options, path, file.version_id));
    const bytes = mergeOf(difference) ?? stored;
    if (replaceFile(dir, path, { expected: files.get(path), bytes })) base?.markSynced(path, stored);
    else blocked.add(path);
    done.files += 1;
    done.bytes += file?.size ?? 0;
    onProgress?.(done, total);
  }

  const { deletions = [], writes = [] } = Object.groupBy(wanted, ({ file }) => (file ? "writes" : "deletions"));
  if (!dryRun) {
    mkdirSync(dir, { recursive: true });
    if (replaced.length > 0) writeFile(join(dir, REPLACED_DIR, ".gitignore"), Buffer.from("*\n"));
    for (const { path } of replaced) writeFile(join(savedIn, path), files.get(path) ?? Buffer.alloc(0));
    // Deletions first, since a new file may need the name of an old folder.
    for (const deletion of deletions) await applyChange(deletion);
    await pMap(writes, applyChange, { concurrency: DOWNLOAD_CONCURRENCY });
  }

  const pathsOf = (list: MergedDifference[]) => list.map(({ path }) => path).filter((path) => !blocked.has(path));
  return {
    agent,
    head,
    changed: pathsOf(wanted),
    deleted: pathsOf(deletions),
    merged: pathsOf(wanted.filter(mergeOf)),
    conflicts: pathsOf(theirs.filter(isConflict)),
    blocked: [...blocked].sort(),
    saved_in: replaced.length > 0 && !dryRun ? savedIn : null,
  };
}

/**
 * Returns false if the file on disk is not the one that was compared: it was just saved, or its name collides with
 * another's, for example on a case-insensitive file system.
 */
function replaceFile(
  dir: string,
  path: string,
  { expected, bytes }: { expected?: Buffer; bytes: Buffer | null },
): boolean {
  const file = join(dir, path);
  try {
    if (isAbsolute(path) || path.includes("\\") || hasSymlinkParent(dir, path)) return false;
    const present = lstatSync(file, { throwIfNoEntry: false });
    if (present ? !(expected && present.isFile() && readFileSync(file).equals(expected)) : expected) return false;
    if (bytes) writeFile(file, bytes, present?.mode);
    else removeFile(dir, path);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOTDIR", "EEXIST", "ENAMETOOLONG", "EINVAL", "ENOENT")) return false;
    throw error;
  }
}

function* foldersAbove(path: string): Generator<string> {
  for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) yield folder;
}

function hasSymlinkParent(dir: string, path: string): boolean {
  return [...foldersAbove(path)].some((folder) =>
    lstatSync(join(dir, folder), { throwIfNoEntry: false })?.isSymbolicLink(),
  );
}

/** The temporary file is hidden, so it is never pushed if a crash leaves it behind. */
function writeFile(file: string, bytes: Buffer, mode?: number): void {
  const tempFile = join(dirname(file), `.${randomUUID()}.tmp`);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(tempFile, bytes, { mode });
    renameSync(tempFile, file);
  } finally {
    rmSync(tempFile, { force: true });
  }
}

function removeFile(dir: string, path: string): void {
  rmSync(join(dir, path));
  try {
    for (const folder of foldersAbove(path)) rmdirSync(join(dir, folder));
  } catch {
    // Stop at the first folder that is not empty.
  }
}
