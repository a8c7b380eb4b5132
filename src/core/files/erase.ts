import { and, eq, gte, inArray, lt, notInArray, or, sql } from "drizzle-orm";
import { privatePath } from "../../config/paths.ts";
import { REDACTED } from "../../contract/memory.ts";
import { type Database, isAmong } from "../../storage/database.ts";
import { commits, files, notes, versions } from "./schema.ts";
import { pathStartsWith, type VersionRow } from "./tree.ts";

// The only functions that remove history. Each runs in the transaction that also queues the deletion of the bytes.

export function eraseAll(db: Database): void {
  for (const table of [commits, versions, files, notes]) db.delete(table).run();
}

/** Returns the versions' ids. Their commits stay as bases for a push, without their messages, which can name a note. */
export function erasePrivate(db: Database, owner: string): string[] {
  const prefix = privatePath(owner, "");
  const owned = and(gte(versions.path, prefix), lt(versions.path, `${prefix}\u{10FFFF}`));
  const affectedCommits = db.select({ seq: versions.commitSeq }).from(versions).where(owned);
  db.update(commits).set({ message: "" }).where(inArray(commits.seq, affectedCommits)).run();
  db.delete(files).where(pathStartsWith(prefix)).run();
  db.delete(notes).where(eq(notes.owner, owner)).run();
  return idsOf(db.delete(versions).where(owned).returning({ id: versions.id }).all());
}

/** Where else parts of a version are stored. */
export interface Traces {
  /** The ids of past versions of other files. */
  copies: string[];
  /** A note's name and description, which a commit's message and an outdated line of the index may have. */
  labels: string[];
}

/** Redacts a version and its copies, such as restored ones, but never a file's current version. Returns their ids. */
export function markRedacted(db: Database, { id, path, sha256 }: VersionRow, { copies, labels }: Traces): string[] {
  if (sha256 === null) return [id];
  const isOfFile = eq(versions.path, path);
  const affectedCommits = db.select({ seq: versions.commitSeq }).from(versions).where(isOfFile);
  for (const label of labels) {
    const message = sql`replace(${commits.message}, ${label}, ${REDACTED})`;
    db.update(commits).set({ message }).where(inArray(commits.seq, affectedCommits)).run();
  }
  if (labels.length > 0) db.update(notes).set({ outdatedEntry: null }).where(eq(notes.path, path)).run();

  const isCopy = or(and(isOfFile, eq(versions.sha256, sha256)), isAmong(versions.id, copies));
  const isPast = notInArray(versions.id, db.select({ id: files.versionId }).from(files));
  const tombstone = { redacted: true, sha256: null, size: 0 };
  return idsOf(db.update(versions).set(tombstone).where(and(isCopy, isPast)).returning({ id: versions.id }).all());
}

const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);
