import { isSource, splitPrivate } from "../../config/paths.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { randomId } from "../../storage/ids.ts";
import type { Changes } from "./changes.ts";
import { isMemory } from "./memory.ts";
import { isSearched } from "./search/files.ts";
import type { Tree } from "./tree.ts";
import { applyWrites, type NewCommit, planWrites, type Write, type WriteTarget } from "./writes.ts";

/** A folder may have thousands of broken notes. Only the first warnings are returned. */
const MAX_WARNINGS = 200;

/** A file whose bytes were uploaded to R2 before its commit was requested. */
export interface StagedFile {
  path: string;
  versionId: string;
  size: number;
  /** Null for a deletion. */
  sha256: string | null;
  /** Its bytes, if it `isReadByCommit`. */
  read(): Uint8Array;
}

export interface Staged {
  files: StagedFile[];
  /** Earlier versions of the files, oldest first. Each becomes its own commit, with its own time. */
  history: (StagedFile & { at: number })[];
}

export type Outcome = Omit<CommitReply, "id">;

/** Whether a commit compiles, excerpts or indexes this file. */
export const isReadByCommit = (path: string): boolean =>
  isSource(path) || isMemory(splitPrivate(path).path) || isSearched(path);

export function sourcesOf({ files }: Staged): Changes {
  const sources = files.filter(({ path }) => isSource(path));
  return new Map(sources.map(({ path, sha256, read }) => [path, sha256 === null ? null : read()]));
}

/** Like `planWrites`, but one file at a time, so that a commit needs only as much memory as its largest file. */
function* stagedWrites(files: StagedFile[], tree: Tree, outcome?: Outcome): Generator<Write> {
  for (const { path, versionId, size, sha256, read } of files) {
    if (sha256 === (tree.file(path)?.sha256 ?? null)) continue;
    outcome?.changed.push(path);
    if (sha256 === null) yield { path, versionId, content: null };
    else if (!isReadByCommit(path)) yield { path, versionId, content: { bytes: read(), size, sha256, excerpt: null } };
    else {
      const { writes, diagnostics } = planWrites(new Map([[path, read()]]), tree);
      if (outcome && outcome.diagnostics.length < MAX_WARNINGS) outcome.diagnostics.push(...diagnostics);
      yield* writes.map((write) => ({ ...write, versionId }));
    }
  }
}

export function previewStaged({ files }: Staged, tree: Tree): Outcome {
  const outcome: Outcome = { changed: [], diagnostics: [] };
  for (const _ of stagedWrites(files, tree, outcome));
  return outcome;
}

/** Call it in a transaction. */
export function applyStaged(store: WriteTarget, commit: NewCommit, { files, history }: Staged): Outcome {
  for (const past of history) {
    const earlier = { ...commit, id: randomId(), message: "Imported history", createdAt: past.at };
    applyWrites(store, earlier, stagedWrites([past], store.tree));
  }
  const outcome: Outcome = { changed: [], diagnostics: [] };
  applyWrites(store, commit, stagedWrites(files, store.tree, outcome));
  return outcome;
}
