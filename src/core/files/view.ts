import { INDEX_PATH, type ListedNote } from "../../config/index-format.ts";
import { isPrivate, privatePath, splitPrivate } from "../../config/paths.ts";
import type { CommitReply, FileEntry } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Database } from "../../storage/database.ts";
import { type Changes, checkPath, toText } from "./changes.ts";
import { correctedIndex } from "./index-entries.ts";
import { privateNotes, withPrivateNotes } from "./memory.ts";
import type { FileRow, Tree } from "./tree.ts";
import type { CommitOptions } from "./writes.ts";

/** The parts of `FileStore` that a view uses. */
interface Store {
  tree: Tree;
  contentOf(file: FileRow): Promise<Uint8Array | null>;
  notes(): ListedNote[];
  commit(edit: () => Promise<Changes>, options: CommitOptions): Promise<CommitReply>;
}

/** The first path after all private ones. */
const PAST_PRIVATE = privatePath("\u{10FFFF}", "");

/**
 * The folder as one run sees it: the private files of `owners`, topmost first, overlay the shared files. Writes go to
 * the top layer, and other owners' private files are invisible. The private files of `underlay` form a read-only layer
 * below the shared files.
 */
export class FileView {
  readonly owners: readonly string[];
  readonly #store: Store;
  readonly #db: Database;
  readonly #underlay: string | undefined;

  readonly tree: Pick<Tree, "file" | "filesUnder" | "listVersions"> = {
    file: (path) => {
      const file = this.#topmost(path);
      return file && { ...file, path };
    },
    filesUnder: (prefix, { after = "", limit }) => {
      const privateUnder = (owner: string) =>
        this.#store.tree
          .filesUnder(privatePath(owner, prefix), { after: privatePath(owner, after), limit })
          .map((file) => ({ ...file, path: splitPrivate(file.path).path }));
      const layers = [
        this.#underlay === undefined ? [] : privateUnder(this.#underlay),
        this.#sharedUnder(prefix, after, limit),
        ...this.owners.toReversed().map(privateUnder),
      ];
      return [...new Map(layers.flat().map((file) => [file.path, file])).values()].sort(inStoredOrder).slice(0, limit);
    },
    listVersions: ({ path = "", ...page }) =>
      this.#store.tree.listVersions({
        ...page,
        path: this.#topmost(path)?.path ?? this.#target(isPrivate(path) ? "" : path),
      }),
  };

  constructor(files: Store, db: Database, owners: readonly string[], underlay?: string) {
    this.#store = files;
    this.#db = db;
    this.owners = owners;
    this.#underlay = underlay;
  }

  async read(path: string): Promise<Uint8Array | null> {
    const file = this.#topmost(path);
    const bytes = file ? await this.#store.contentOf(file) : null;
    if (path !== INDEX_PATH) return bytes;
    // As in the shared index, an expired note keeps its line in the file.
    const own = privateNotes({ db: this.#db, owners: this.owners, today: "" });
    const index = withPrivateNotes(bytes && correctedIndex(this.#db, toText(bytes)), own);
    return index === null ? null : new TextEncoder().encode(index);
  }

  async readText(path: string): Promise<string | null> {
    const bytes = await this.read(path);
    return bytes && toText(bytes);
  }

  notes(): ListedNote[] {
    return this.#store.notes();
  }

  async commit(edit: Changes | (() => Promise<Changes>), options: CommitOptions): Promise<CommitReply> {
    const stored = async () => this.#toStored(typeof edit === "function" ? await edit() : edit);
    const reply = await this.#store.commit(stored, options);
    return { ...reply, changed: reply.changed.map((path) => splitPrivate(path).path) };
  }

  #topmost(path: string): FileRow | undefined {
    const { tree } = this.#store;
    const found = tree.topmost(path, this.owners);
    return found || this.#underlay === undefined ? found : tree.topmost(path, [this.#underlay]);
  }

  #target(path: string): string {
    return privatePath(this.owners[0] ?? null, path);
  }

  #toStored(changes: Changes): Changes {
    const stored: Changes = new Map();
    for (const [path, bytes] of changes) {
      if (path === INDEX_PATH && this.owners.length > 0) continue;
      const target = this.#target(path);
      checkPath(target);
      if (isPrivate(path) || (bytes === null && (this.#topmost(path)?.path ?? target) !== target))
        throw new HoldfastError(
          "write_path_violation",
          `${path} does not belong to this session, which cannot remove it.`,
        );
      stored.set(target, bytes);
    }
    return stored;
  }

  /** Skips the private files, however many there are. */
  #sharedUnder(prefix: string, after: string, limit: number): FileEntry[] {
    const { tree } = this.#store;
    const found = tree.filesUnder(prefix, { after, limit });
    const firstPrivate = found.findIndex(({ path }) => isPrivate(path));
    if (firstPrivate === -1) return found;
    return [...found.slice(0, firstPrivate), ...tree.filesUnder(prefix, { after: PAST_PRIVATE, limit })];
  }
}

/** SQLite compares UTF-8, and `<` would compare UTF-16. */
const inStoredOrder = (a: FileEntry, b: FileEntry) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path));
