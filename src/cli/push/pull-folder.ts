import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, posix } from "node:path";
import { buffer } from "node:stream/consumers";
import pMap from "p-map";
import { ApiError } from "../../client/index.ts";
import { noSuchAgent } from "../../contract/errors.ts";
import { INHERITED } from "../../spec/inherited-paths.ts";
import { hasCode } from "../command-error.ts";
import { bodyOf } from "../reply-body.ts";
import { SYNC_DIR } from "./bases.ts";
import type { Difference } from "./compare.ts";
import { type OnProgress, patiently } from "./send.ts";
import { type Pair, type Survey, settle, survey } from "./survey.ts";

export const DOWNLOADS_AT_ONCE = 6;

export interface PullOptions extends Pair {
  dryRun?: boolean;
  /** Where both sides have changed a file, take the agent's copy. */
  overwrite?: boolean;
  onProgress?: OnProgress;
}

export interface Pulled {
  agent: string;
  head: string;
  changed: string[];
  /** The part of `changed` that is gone. */
  deleted: string[];
  /** Changed on both sides, and left as the folder has them. */
  conflicts: string[];
  /** Not written, because this disk cannot hold that name, or something else has taken it. */
  blocked: string[];
  /** Where the folder's copies of overwritten files are. */
  saved_in: string | null;
}

export const missingAgent = (agent: string) =>
  new ApiError({ status: 404, code: "not_found", message: noSuchAgent(agent).message });

export function download({ client, agent }: Pair, { stored }: Survey, path: string): Promise<Buffer | null> {
  const version = stored.get(path)?.version_id;
  return patiently(async () => {
    if (version === undefined) return null;
    const reply = await client.raw("GET /v1/agents/{agent}/files/{path}", {
      params: { agent, path },
      query: { version },
    });
    return buffer(bodyOf(reply, client));
  });
}

/** Brings what the agent has changed since the base, and leaves alone what the folder has. */
export async function pullFolder(options: PullOptions): Promise<Pulled> {
  const { agent, dir, dryRun, overwrite, onProgress } = options;
  const found = await survey(options, { mayBeEmpty: true });
  const { head, files, stored } = found;
  if (head === undefined) throw missingAgent(agent);

  const isOwn = ({ path }: Difference) => !(found.inherits && path.startsWith(INHERITED));
  const theirs = found.differences.filter((difference) => difference.side !== "folder" && isOwn(difference));
  const wanted = theirs.filter(({ side }) => side === "agent" || overwrite);
  const conflicts = overwrite ? [] : theirs.filter(({ side }) => side !== "agent").map(({ path }) => path);
  const replaced = wanted.filter(({ side, inFolder }) => side !== "agent" && inFolder);
  const savedIn = join(dir, SYNC_DIR, "replaced", new Date().toISOString().replaceAll(":", ""));

  const blocked = new Set<string>();
  const total = {
    files: wanted.length,
    bytes: wanted.reduce((sum, { path }) => sum + (stored.get(path)?.size ?? 0), 0),
  };
  const done = { files: 0, bytes: 0 };
  async function bring({ path }: Difference): Promise<void> {
    const bytes = await download(options, found, path);
    if (!replaceFile(dir, path, { expected: files.get(path), bytes })) blocked.add(path);
    done.files += 1;
    done.bytes += bytes?.length ?? 0;
    onProgress?.(done, total);
  }

  if (!dryRun) {
    mkdirSync(dir, { recursive: true });
    for (const { path } of replaced) writeFile(join(savedIn, path), files.get(path) ?? Buffer.alloc(0));
    // Deletions first, since a new file may need the name of an old folder.
    for (const gone of wanted.filter(({ inAgent }) => !inAgent)) await bring(gone);
    await pMap(
      wanted.filter(({ inAgent }) => inAgent),
      bring,
      { concurrency: DOWNLOADS_AT_ONCE },
    );
  }
  const changed = wanted.map(({ path }) => path).filter((path) => !blocked.has(path));
  if (!dryRun) await settle(options, found, { commit: head, paths: changed, from: "agent" });

  const deleted = changed.filter((path) => !stored.has(path));
  const saved_in = replaced.length > 0 && !dryRun ? savedIn : null;
  return { agent, head, changed, deleted, conflicts, blocked: [...blocked].sort(), saved_in };
}

/**
 * False if the disk no longer has what was compared: the file has just been saved, or the disk takes its name for that
 * of another, as one that ignores letter case does.
 */
function replaceFile(
  dir: string,
  path: string,
  { expected, bytes }: { expected?: Buffer; bytes: Buffer | null },
): boolean {
  const file = join(dir, path);
  try {
    if (isAbsolute(path) || path.includes("\\") || passesLink(dir, path)) return false;
    const present = lstatSync(file, { throwIfNoEntry: false });
    if (present ? !(expected && present.isFile() && readFileSync(file).equals(expected)) : expected) return false;
    if (bytes) writeFile(file, bytes, present?.mode);
    else removeFile(dir, path);
    return true;
  } catch (error) {
    if (["ENOTDIR", "EEXIST", "ENAMETOOLONG", "EINVAL", "ENOENT"].some((code) => hasCode(error, code))) return false;
    throw error;
  }
}

function* foldersAbove(path: string): Generator<string> {
  for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) yield folder;
}

function passesLink(dir: string, path: string): boolean {
  return [...foldersAbove(path)].some((folder) =>
    lstatSync(join(dir, folder), { throwIfNoEntry: false })?.isSymbolicLink(),
  );
}

/** The draft is hidden, so that one which a crash leaves behind is never pushed. */
function writeFile(file: string, bytes: Buffer, mode?: number): void {
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(draft, bytes, { mode });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

function removeFile(dir: string, path: string): void {
  rmSync(join(dir, path));
  try {
    for (const folder of foldersAbove(path)) rmdirSync(join(dir, folder));
  } catch {
    // It is not empty, so it stays.
  }
}
