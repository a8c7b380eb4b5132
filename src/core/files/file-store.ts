import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { AgentSpec, CodeOutline } from "../../config/agent-spec.ts";
import type { CheckModel } from "../../config/compile-models.ts";
import type { AgentFormat } from "../../config/format.ts";
import type { ListedNote } from "../../config/index-format.ts";
import { isSource, privatePath } from "../../config/paths.ts";
import { assemblePrompt, type PromptMemory } from "../../config/prompt.ts";
import type { CommitReply } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT, KIB, MIB } from "../../contract/limits.ts";
import { REDACTED } from "../../contract/memory.ts";
import type { BlobDeletion, Blobs } from "../../storage/blobs.ts";
import type { Clock, Database } from "../../storage/database.ts";
import { derivedId, randomId } from "../../storage/ids.ts";
import { type Changes, toText } from "./changes.ts";
import {
  type Compiled,
  checkBase,
  checkFileFolderClash,
  checkNoNewCredentials,
  checkNoNewDelegates,
  checkNoNewSecretUse,
  compileWith,
} from "./check.ts";
import { eraseAll, erasePrivate, markRedacted, type Traces } from "./erase.ts";
import { isMemory, listNotes, readMemory } from "./memory.ts";
import { SearchIndex } from "./search/search-index.ts";
import { type FileRow, Tree, type VersionRow } from "./tree.ts";
import { FileView } from "./view.ts";
import {
  applyStaged,
  applyWrites,
  type CommitOptions,
  type NewCommit,
  planWrites,
  previewStaged,
  type Staged,
  sourcesOf,
  type WriteTarget,
} from "./writes.ts";

const KEYS_PER_DELETION = 1000;

export interface FileStoreOptions {
  name: string;
  db: Database;
  blobs: Blobs;
  now: Clock;
  format: AgentFormat;
  code: CodeOutline;
  /** Deletes from R2, through the outbox. */
  discard: (deletion: BlobDeletion) => void;
  /** Schedules `index.purge`, through the outbox. */
  purgeIndex: () => void;
  /** Called inside the transaction of a commit that changes the configuration. */
  onConfigured: (spec: AgentSpec) => void;
}

const blobOf = (versionId: string) => `versions/${versionId}`;

/**
 * Agents read the same few files repeatedly, and a version never changes. All agents of an isolate share one cache,
 * since they share its memory. Lookups go through a file's head, so a deleted version is never served.
 */
const recentlyRead = new LRUCache<string, Uint8Array>({
  max: 2000,
  maxSize: 4 * MIB,
  maxEntrySize: 256 * KIB,
  sizeCalculation: (bytes) => bytes.length + 1,
});

/** An agent's files. They change only through `commit`. */
export class FileStore {
  readonly tree: Tree;
  readonly index: SearchIndex;
  readonly #options: FileStoreOptions;
  /** One commit at a time, so that what an edit has read is still current when it is written. */
  readonly #serialized = pLimit(1);
  #exists: boolean;
  #spec: AgentSpec | undefined;
  #prompt: { today: string; blocks: string[] } | undefined;

  constructor(options: FileStoreOptions) {
    this.#options = options;
    this.tree = new Tree(options.db);
    this.index = new SearchIndex(options.db);
    this.#exists = this.tree.head() !== undefined;
  }

  get exists(): boolean {
    return this.#exists;
  }

  /** Compiled on first use and at each commit. It is never stored, so it always has this release's shape. */
  get spec(): AgentSpec {
    if (this.#spec) return this.#spec;
    this.#spec = this.compile(new Map()).spec;
    // Inside a commit's transaction this has compiled the new files, which a rollback takes away.
    this.#options.db.onRollback(() => this.#clearCaches());
    return this.#spec;
  }

  /** The shared prompt is cached until a commit changes it or the date changes, since notes expire. */
  prompt(today: string, owners: readonly string[] = []): string[] {
    if (owners.some((owner) => this.tree.filesUnder(privatePath(owner, ""), { limit: 1 }).length > 0))
      return assemblePrompt(this.spec, this.memory(today, owners));
    if (this.#prompt?.today !== today) this.#prompt = { today, blocks: assemblePrompt(this.spec, this.memory(today)) };
    return this.#prompt.blocks;
  }

  memory(today: string, owners: readonly string[] = []): PromptMemory {
    return readMemory({ db: this.#options.db, tree: this.tree, owners, today });
  }

  view(owners: readonly string[]): FileView {
    return new FileView(this, this.#options.db, owners);
  }

  compile(changes: Changes, checkModel?: CheckModel): Compiled {
    const { format, name, code } = this.#options;
    return compileWith(changes, { format, name, tree: this.tree, checkModel, code, isCommitted: changes.size === 0 });
  }

  notes(): ListedNote[] {
    return listNotes(this.#options.db);
  }

  async read(path: string): Promise<Uint8Array | null> {
    const file = this.tree.file(path);
    return file ? this.contentOf(file) : null;
  }

  async contentOf(file: FileRow): Promise<Uint8Array | null> {
    if (file.excerpt?.length === file.size) return file.excerpt;

    const { blobs } = this.#options;
    const name = blobOf(file.versionId);
    const bytes = recentlyRead.get(blobs.keyOf(name)) ?? (await blobs.get(name));
    if (bytes) recentlyRead.set(blobs.keyOf(name), bytes);
    return bytes;
  }

  async readText(path: string): Promise<string | null> {
    const bytes = await this.read(path);
    return bytes && toText(bytes);
  }

  findVersion(id: string): VersionRow {
    const version = this.tree.version(id);
    if (version) return version;
    throw new HoldfastError("not_found", "The agent has no version with that id. Its `versions` route lists them.");
  }

  /** A version's path and bytes; those of a deletion are null. */
  async readVersion(id: string): Promise<{ path: string; bytes: Uint8Array | null }> {
    const version = this.findVersion(id);
    if (version.redacted) return { path: version.path, bytes: new TextEncoder().encode(REDACTED) };
    if (version.deleted) return { path: version.path, bytes: null };
    const bytes = await this.#options.blobs.get(blobOf(id));
    if (!bytes) throw new Error(`Version ${id} of ${version.path} is missing from R2`);
    return { path: version.path, bytes };
  }

  /** Writes all of the changes or none. If `edit` is a function, no other commit can happen while it runs. */
  commit(edit: Changes | (() => Promise<Changes>), options: CommitOptions): Promise<CommitReply> {
    return this.#serialized(async () => {
      const id = options.key === undefined ? randomId() : derivedId(options.key);
      const earlier = options.key !== undefined && this.#replay(id);
      if (earlier) return earlier;

      const changes = typeof edit === "function" ? await edit() : edit;
      const exists = new Map([...changes].map(([path, bytes]) => [path, bytes !== null]));
      const compiled = this.#check(exists, () => changes, options);
      const { writes, diagnostics } = planWrites(changes, this.tree);
      const changed = writes.map(({ path }) => path);
      if (!options.dryRun) {
        // A message can name a private file, and erasing finds it only through the commit's versions.
        const message = changed.length > 0 ? options.message : "";
        const files = writes.map(({ versionId, content }) => ({ versionId, bytes: content?.bytes }));
        await this.stage(files, () => {
          options.signal?.throwIfAborted();
          this.#apply(id, compiled, { ...options, message }, (store, commit) => {
            applyWrites(store, commit, writes);
            return { changed };
          });
        });
      }
      return {
        id: options.dryRun ? null : id,
        changed,
        diagnostics: [...(compiled?.diagnostics ?? []), ...diagnostics],
      };
    });
  }

  /** Puts the bytes of versions in R2, then calls `record`. If either fails, they are deleted again. */
  async stage<Result>(
    files: { versionId: string; bytes?: Uint8Array | null }[],
    record: () => Result,
  ): Promise<Result> {
    const { blobs } = this.#options;
    const upload = pLimit(CONNECTION_LIMIT.concurrency);
    const uploads = files.map(({ versionId, bytes }) => bytes && upload(() => blobs.put(blobOf(versionId), bytes)));
    try {
      await Promise.all(uploads);
      return record();
    } catch (error) {
      await Promise.allSettled(uploads);
      this.#discard(files.map(({ versionId }) => versionId));
      throw error;
    }
  }

  /** Deletes staged bytes, except those that have become a version. */
  unstage(versionIds: string[]): void {
    this.#discard(versionIds.filter((id) => !this.tree.version(id)));
  }

  /** Like `commit`, for files that were staged over many requests because they do not fit in memory together. */
  commitStaged(load: () => Staged, options: CommitOptions & { key: string }): Promise<CommitReply> {
    return this.#serialized(() => {
      const { dryRun } = options;
      const id = derivedId(options.key);
      const earlier = this.#replay(id);
      if (earlier) return earlier;

      const staged = load();
      const exists = new Map(staged.files.map(({ path, sha256 }) => [path, sha256 !== null]));
      const compiled = this.#check(exists, () => sourcesOf(staged), options);
      const { changed, diagnostics } = dryRun
        ? previewStaged(staged, this.tree)
        : this.#apply(id, compiled, options, (store, commit) => applyStaged(store, commit, staged));
      return { id: dryRun ? null : id, changed, diagnostics: [...(compiled?.diagnostics ?? []), ...diagnostics] };
    });
  }

  findRedactable(id: string): VersionRow {
    const version = this.findVersion(id);
    if (this.tree.file(version.path)?.versionId === id)
      throw new HoldfastError(
        "conflict",
        `That is the current ${version.path}. Change or delete the file, then redact.`,
      );
    if (version.deleted)
      throw new HoldfastError("conflict", "That version is a deletion, with no bytes. Redact the one before it.");
    return version;
  }

  /** Permanently erases the bytes of a past version. It left the search index when it was superseded. */
  redact(id: string, traces: Traces, also: (redacted: string[]) => void): Promise<string[]> {
    return this.#serialized(() => {
      const version = this.findRedactable(id);
      return this.#options.db.transaction(() => {
        const redacted = markRedacted(this.#options.db, version, traces);
        this.#discard(redacted);
        this.#options.purgeIndex();
        also(redacted);
        return redacted;
      });
    });
  }

  /** Erases an owner's private files, with their versions, and its search entries. Call it in a transaction. */
  erasePrivateFiles(owner: string): void {
    this.#discard(erasePrivate(this.#options.db, owner));
    this.index.removeOwner(owner);
    this.#options.purgeIndex();
  }

  /** Erases these runs' search entries. Call it in a transaction. */
  unindexRuns(ids: string[]): void {
    const indexed = ids.filter((id) => this.index.has(id));
    for (const id of indexed) this.index.remove(id);
    if (indexed.length > 0) this.#options.purgeIndex();
  }

  /** Erases every file and version. `also` runs in the same transaction. */
  erase(also: () => void): Promise<void> {
    return this.#serialized(() => {
      this.#options.db.transaction(() => {
        this.#options.discard({ prefix: this.#options.blobs.keyOf("") });
        also();
        eraseAll(this.#options.db);
        this.index.erase();
      });
      this.#exists = false;
      this.#clearCaches();
    });
  }

  #discard(versionIds: string[]): void {
    const keys = versionIds.map((id) => this.#options.blobs.keyOf(blobOf(id)));
    for (const key of keys) recentlyRead.delete(key);
    // In batches, since each deletion must fit in one row of the outbox.
    while (keys.length > 0) this.#options.discard({ keys: keys.splice(0, KEYS_PER_DELETION) });
  }

  /** The reply for a commit that has already been made. */
  #replay(id: string): CommitReply | undefined {
    const commit = this.tree.commit(id);
    return commit && { id, changed: this.tree.versionsIn(commit).map(({ path }) => path), diagnostics: [] };
  }

  /** Checks a commit, and compiles it if it changes the configuration. `exists` is false for a path that it deletes. */
  #check(exists: Map<string, boolean>, read: () => Changes, options: CommitOptions): Compiled | undefined {
    const { baseCommit, checkModel, mayNameSecrets, confinedTo } = options;
    if (baseCommit !== undefined) checkBase(exists.keys(), baseCommit, this.tree);
    checkFileFolderClash(exists, this.tree);
    if (this.#exists && ![...exists.keys()].some(isSource)) return undefined;

    const compiled = this.compile(read(), checkModel);
    const { spec } = compiled;
    const before = () => (this.#exists ? this.spec : undefined);
    checkNoNewCredentials(this.#options.format, spec, before);
    if (!mayNameSecrets && spec.secret_entries.length > 0) checkNoNewSecretUse(before(), spec);
    if (confinedTo && spec.delegates.length > 0) checkNoNewDelegates(before(), spec, confinedTo);
    return compiled;
  }

  /** Runs `write` in the commit's transaction, and updates the caches once that has succeeded. */
  #apply<Result extends { changed: string[] }>(
    id: string,
    compiled: Compiled | undefined,
    { author, message, runId, source = "edit", also }: CommitOptions,
    write: (store: WriteTarget, commit: NewCommit) => Result,
  ): Result {
    const { db, now, onConfigured } = this.#options;
    const result = db.transaction(() => {
      const commit = { id, author, message, source, runId, createdAt: now() };
      const written = write({ db, index: this.index, tree: this.tree }, commit);
      also?.();
      if (compiled) onConfigured(compiled.spec);
      return written;
    });
    this.#exists = true;
    this.#spec = compiled?.spec ?? this.#spec;
    if (compiled || result.changed.some((path) => isMemory(path) || path.startsWith("wiki/"))) this.#prompt = undefined;
    return result;
  }

  #clearCaches(): void {
    this.#spec = undefined;
    this.#prompt = undefined;
  }
}
