import { and, asc, desc, eq, getTableColumns, gt, gte, lt, type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { isPrivate, privatePath } from "../../config/paths.ts";
import type { FileEntry, Version } from "../../contract/agents.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { type Database, lazily } from "../../storage/database.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { toText } from "./changes.ts";
import { commits, files, versions } from "./schema.ts";

export type FileRow = typeof files.$inferSelect;
export type VersionRow = typeof versions.$inferSelect;
export type CommitRow = typeof commits.$inferSelect;
export type PastVersion = VersionRow & Pick<CommitRow, "source" | "author" | "runId">;

/** A range, since LIKE would read `_` and `%` as wildcards and takes only 50 bytes. */
export const pathStartsWith = (prefix: string): SQL | undefined =>
  and(gte(files.path, prefix), lt(files.path, `${prefix}\u{10FFFF}`));

/** Reads the commits, the versions and the head of each file. */
export class Tree {
  readonly #db: Database;
  readonly #file = lazily(() =>
    this.#db
      .select()
      .from(files)
      .where(eq(files.path, sql.placeholder("path")))
      .prepare(),
  );
  readonly #history = lazily(() =>
    this.#db
      .select({ ...getTableColumns(versions), source: commits.source, author: commits.author, runId: commits.runId })
      .from(versions)
      .innerJoin(commits, eq(commits.seq, versions.commitSeq))
      .where(eq(versions.path, sql.placeholder("path")))
      .orderBy(asc(versions.seq))
      .prepare(),
  );

  constructor(db: Database) {
    this.#db = db;
  }

  head(): CommitRow | undefined {
    return this.#db.select().from(commits).orderBy(desc(commits.seq)).limit(1).get();
  }

  commit(id: string): CommitRow | undefined {
    return this.#db.select().from(commits).where(eq(commits.id, id)).get();
  }

  file(path: string): FileRow | undefined {
    return this.#file().get({ path });
  }

  /** The file at `path` of the first of `owners` that has one, or else the shared one. */
  topmost(path: string, owners: readonly string[]): FileRow | undefined {
    if (isPrivate(path)) return undefined;
    return [...owners, null].map((owner) => this.file(privatePath(owner, path))).find(Boolean);
  }

  /** The same file's version before this one. */
  versionBefore({ path, seq }: VersionRow): VersionRow | undefined {
    const earlier = and(eq(versions.path, path), lt(versions.seq, seq));
    return this.#db.select().from(versions).where(earlier).orderBy(desc(versions.seq)).limit(1).get();
  }

  /** Every version of a file, the oldest first. */
  history(path: string): PastVersion[] {
    return this.#history().all({ path });
  }

  commitsOfRun(runId: string): CommitRow[] {
    return this.#db.select().from(commits).where(eq(commits.runId, runId)).all();
  }

  versionsIn(commit: CommitRow): VersionRow[] {
    return this.#db.select().from(versions).where(eq(versions.commitSeq, commit.seq)).all();
  }

  version(id: string): VersionRow | undefined {
    return this.#db.select().from(versions).where(eq(versions.id, id)).get();
  }

  /** The text of each file that the compiler reads. */
  sources(): Map<string, string> {
    const rows = this.#db.select().from(files).where(eq(files.source, true)).all();
    return new Map(rows.map(({ path, excerpt }) => [path, excerpt ? toText(excerpt) : ""]));
  }

  pathsChangedSince(commit: CommitRow): Set<string> {
    const isLater = gt(versions.commitSeq, commit.seq);
    const rows = this.#db.selectDistinct({ path: versions.path }).from(versions).where(isLater).all();
    return new Set(rows.map(({ path }) => path));
  }

  /** By path: the first `limit` files under a prefix that sort after `after`. */
  filesUnder(prefix: string, { after = "", limit }: { after?: string; limit: number }): FileEntry[] {
    return this.#db
      .select({ path: files.path, version_id: files.versionId, size: files.size, sha256: files.sha256 })
      .from(files)
      .where(and(pathStartsWith(prefix), gt(files.path, after)))
      .orderBy(asc(files.path))
      .limit(limit)
      .all();
  }

  listFiles({ prefix, limit, cursor }: PageQuery & { prefix: string }): Page<FileEntry> {
    const rows = this.filesUnder(prefix, { after: readCursor(cursor, z.string()) ?? "", limit: limit + 1 });
    return toPage(rows, limit, { position: ({ path }) => path, item: (row) => row });
  }

  listVersions({ path, limit, cursor }: PageQuery & { path?: string }): Page<Version> {
    const before = readCursor(cursor, z.int()) ?? Number.MAX_SAFE_INTEGER;
    const rows = this.#db
      .select()
      .from(versions)
      .innerJoin(commits, eq(commits.seq, versions.commitSeq))
      .where(and(lt(versions.seq, before), path === undefined ? undefined : eq(versions.path, path)))
      .orderBy(desc(versions.seq))
      .limit(limit + 1)
      .all();
    return toPage(rows, limit, {
      position: (row) => row.versions.seq,
      item: ({ versions: { id, path, size, deleted, redacted }, commits: commit }) => ({
        id,
        path,
        commit_id: commit.id,
        message: commit.message,
        author: commit.author,
        run_id: commit.runId,
        size,
        deleted,
        redacted,
        created_at: isoTime(commit.createdAt),
      }),
    });
  }
}
