import { eq } from "drizzle-orm";
import type { CheckModel } from "../../config/compile-models.ts";
import { INDEX_PATH } from "../../config/index-format.ts";
import { type Note, parseNote } from "../../config/note.ts";
import { isNote, isSource, splitPrivate } from "../../config/paths.ts";
import type { CommitReply, CommitSource, Diagnostic } from "../../contract/agents.ts";
import { type Database, lazily } from "../../storage/database.ts";
import { randomId, sha256 } from "../../storage/ids.ts";
import { type Changes, toText } from "./changes.ts";
import { entriesOf, hasSameEntry } from "./index-entries.ts";
import { excerptOf, isMemory, noteRow } from "./memory.ts";
import { commits, files, notes, versions } from "./schema.ts";
import { entryOf, isSearched } from "./search/files.ts";
import type { SearchIndex } from "./search/search-index.ts";
import type { Tree } from "./tree.ts";

/** A superseded or archived note can still be found, but ranks below its replacement. */
const RETIRED_WEIGHT = 0.25;

export interface CommitOptions {
  author: string;
  message: string;
  runId?: string;
  source?: CommitSource;
  /** An idempotency key: a commit with this key is made only once. */
  key?: string;
  baseCommit?: string;
  dryRun?: boolean;
  /** True only for an admin. */
  mayNameSecrets?: boolean;
  /** The agents that the committing token is confined to. */
  confinedTo?: string[] | null;
  checkModel?: CheckModel;
  /** Once aborted, the commit is not made. */
  signal?: AbortSignal;
  /** Runs in the commit's transaction, once the heads have moved. If it throws, the commit is not made. */
  also?: () => void;
}

/** One file's part of a commit, worked out before anything is stored. */
export interface Write {
  path: string;
  versionId: string;
  /** Null for a deletion. */
  content: { bytes: Uint8Array; size: number; sha256: string; excerpt: Buffer | null; note?: Note } | null;
}

/** Skips files that are unchanged, so that pushing a folder again creates no versions. */
export function planWrites(changes: Changes, tree: Tree): { writes: Write[]; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  const writes = [...changes].flatMap(([path, bytes]): Write[] => {
    const current = tree.file(path);
    if (bytes === null) return current ? [{ path, versionId: randomId(), content: null }] : [];

    const excerpt = excerptOf(path, bytes);
    const parsed = excerpt && isNote(splitPrivate(path).path) ? parseNote(path, toText(excerpt)) : undefined;
    diagnostics.push(...(parsed?.diagnostics ?? []));
    const content = { bytes, size: bytes.length, sha256: sha256(bytes), excerpt, note: parsed?.note };
    return content.sha256 === current?.sha256 ? [] : [{ path, versionId: randomId(), content }];
  });
  return { writes, diagnostics };
}

export type WriteTarget = { db: Database; index: SearchIndex; tree: Tree };
export type NewCommit = Omit<typeof commits.$inferInsert, "seq">;

/** Updates the head of each file. Call it in a transaction, once the bytes are in R2. */
export function applyWrites({ db, index, tree }: WriteTarget, commit: NewCommit, writes: Iterable<Write>): void {
  const { seq: commitSeq } = db.insert(commits).values(commit).returning({ seq: commits.seq }).get();
  const indexBefore = lazily(() => tree.file(INDEX_PATH)?.excerpt?.toString() ?? "");
  const entries = lazily(() => entriesOf(indexBefore()));
  for (const { path, versionId, content } of writes) {
    // Read the index before it is replaced, since later notes in this commit need its old lines.
    if (path === INDEX_PATH) indexBefore();
    const isRewritten = isNote(path) && hasVersions(db, path);
    const size = content?.size ?? 0;
    db.insert(versions)
      .values({ id: versionId, commitSeq, path, size, sha256: content?.sha256, deleted: content === null })
      .run();
    db.delete(files).where(eq(files.path, path)).run();
    const isOfNote = isNote(splitPrivate(path).path);
    const earlier = isOfNote ? db.delete(notes).where(eq(notes.path, path)).returning().get() : undefined;
    if (isSearched(path)) index.remove(path);
    if (content === null) continue;

    db.insert(files)
      .values({ path, versionId, size, sha256: content.sha256, source: isSource(path), excerpt: content.excerpt })
      .run();
    const note = content.note && noteRow(path, content.note, commitSeq);
    if (note) {
      const isRelisted = isRewritten && !(earlier && hasSameEntry(earlier, note));
      const outdatedEntry = isRelisted ? (entries().get(path) ?? "") : earlier?.outdatedEntry;
      db.insert(notes)
        .values({ ...note, outdatedEntry })
        .run();
    }
    const entry = entryOf(path, content.bytes);
    if (entry) index.add({ ...entry, at: commit.createdAt, weight: note?.live === false ? RETIRED_WEIGHT : 1 });
  }
}

const hasVersions = (db: Database, path: string): boolean =>
  db.select({ id: versions.id }).from(versions).where(eq(versions.path, path)).limit(1).get() !== undefined;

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
