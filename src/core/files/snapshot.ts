import { eq, lte, max } from "drizzle-orm";
import { isConfiguration } from "../../config/paths.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Blobs } from "../../storage/blobs.ts";
import type { Database } from "../../storage/database.ts";
import { derivedId } from "../../storage/ids.ts";
import type { Changes } from "./changes.ts";
import type { FileStore } from "./file-store.ts";
import { commits, versions } from "./schema.ts";

const DRAFT = "draft-";

/** The configuration at a commit, or in a draft: a folder that has not been committed. */
export interface Snapshot {
  /** The last commit that had changed it. Null for a draft. */
  commit: string | null;
  paths: string[];
  read(path: string): Promise<Uint8Array | null>;
}

interface Stores {
  db: Database;
  files: FileStore;
  blobs: Blobs;
}

export const isDraft = (pin: string): boolean => pin.startsWith(DRAFT);

/** Returns the draft's pin, which is also the name of its blob. */
export async function storeDraft({ blobs }: Pick<Stores, "blobs">, files: Changes): Promise<string> {
  const entries = [...files].flatMap(([path, bytes]) =>
    bytes && isConfiguration(path) ? [[path, Buffer.from(bytes).toString("base64")]] : [],
  );
  const text = JSON.stringify(entries);
  const pin = DRAFT + derivedId(text);
  await blobs.putOnce(pin, Buffer.from(text));
  return pin;
}

export async function snapshotOf(stores: Stores, pin: string): Promise<Snapshot> {
  if (!isDraft(pin)) return atCommit(stores, pin);
  const stored = await stores.blobs.get(pin);
  if (!stored) throw new HoldfastError("not_found", "The folder that this run was given is gone. Start it again.");
  const files = new Map<string, string>(JSON.parse(Buffer.from(stored).toString()));
  return {
    commit: null,
    paths: [...files.keys()],
    read: async (path) => (files.has(path) ? Buffer.from(files.get(path) ?? "", "base64") : null),
  };
}

/** By its id, or as `head`. */
export function findCommit({ tree }: Pick<FileStore, "tree">, name: string) {
  const commit = name === "head" ? tree.head() : tree.commit(name);
  if (commit) return commit;
  throw new HoldfastError(
    "invalid_request",
    `${name} is not a commit of this agent. Use the \`id\` that a commit gave.`,
  );
}

function atCommit({ db, files }: Stores, id: string): Snapshot {
  // With max(), SQLite takes the other columns from the row that has the maximum.
  const { path, deleted, commitSeq } = versions;
  const latest = db
    .select({ seq: max(versions.seq), id: versions.id, path, deleted, commitSeq })
    .from(versions)
    .where(lte(commitSeq, findCommit(files, id).seq))
    .groupBy(path)
    .all()
    .filter((version) => isConfiguration(version.path));
  const changedAt = latest.reduce((last, version) => Math.max(last, version.commitSeq), 0);
  const ids = new Map(latest.filter((version) => !version.deleted).map((version) => [version.path, version.id]));

  async function read(path: string): Promise<Uint8Array | null> {
    const version = ids.get(path);
    if (version === undefined) return null;
    if (files.tree.file(path)?.versionId === version) return files.read(path);
    if (files.findVersion(version).redacted)
      throw new HoldfastError("conflict", `${path} has been redacted at that commit. Use a later one.`);
    return (await files.readVersion(version)).bytes;
  }
  const commit = db.select().from(commits).where(eq(commits.seq, changedAt)).get()?.id ?? id;
  return { commit, paths: [...ids.keys()], read };
}
