import { and, asc, eq, inArray, lte, min, sql } from "drizzle-orm";
import { HoldfastError } from "../../contract/errors.ts";
import type { Upload } from "../../contract/folders.ts";
import { HOUR_MS, LIMITS, MIB } from "../../contract/limits.ts";
import { type AgentHost, isReadByCommit } from "../../core/index.ts";
import { randomId, sha256 } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { uploadChunks, uploadFiles, uploads } from "./schema.ts";

/** The `at` of a file as the commit will leave it, which sorts after all history. */
export const CURRENT = Number.MAX_SAFE_INTEGER;

const LIFETIME_MS = HOUR_MS;
const MAX_OPEN = 8;
/** A row holds 2 MB. */
const CHUNK_BYTES = MIB;

export interface PartFile {
  path: string;
  /** Null deletes it. */
  bytes: Uint8Array | null;
  at?: number;
}

export type StagedRow = typeof uploadFiles.$inferSelect;
type UploadRow = typeof uploads.$inferSelect;

/** Commits that are still arriving. No run and no reader sees anything of them. */
export class Uploads {
  readonly #host: AgentHost;
  /** Kept in memory, because the agent asks whenever it looks for work. */
  #dueAt: number | undefined;

  constructor(host: AgentHost) {
    this.#host = host;
  }

  get dueAt(): number {
    const earliest = () =>
      this.#host.db
        .select({ at: min(uploads.expiresAt) })
        .from(uploads)
        .get();
    this.#dueAt ??= earliest()?.at ?? Infinity;
    return this.#dueAt;
  }

  begin(): Upload {
    const { db, now, scheduleWork } = this.#host;
    // A push that was killed cannot close its upload, so the one that has been idle longest makes room.
    const open = db.select().from(uploads).orderBy(asc(uploads.expiresAt), sql`rowid`).all();
    if (open[0] && open.length >= MAX_OPEN) this.close(open[0].id);
    const upload = { id: randomId(), files: 0, bytes: 0, readBytes: 0, expiresAt: now() + LIFETIME_MS };
    db.insert(uploads).values(upload).run();
    this.#dueAt = undefined;
    scheduleWork();
    return viewOf(upload);
  }

  /** Adds all of a part or none of it. */
  async add(id: string, part: PartFile[]): Promise<Upload> {
    const { db, files: vault, now } = this.#host;
    this.#find(id);
    const files = part.map((file) => ({ ...file, versionId: randomId() }));
    const record = () => {
      // Again, since it may have landed or lapsed while the bytes went to R2.
      const upload = { ...this.#find(id), expiresAt: now() + LIFETIME_MS };
      for (const file of files) this.#insert(upload, file);
      checkSize(upload);
      db.update(uploads).set(upload).where(eq(uploads.id, id)).run();
      return viewOf(upload);
    };
    return vault.stage(files, () => db.transaction(record));
  }

  /** History first, the oldest at the start. */
  filesOf(id: string): StagedRow[] {
    this.#find(id);
    const { db } = this.#host;
    return db
      .select()
      .from(uploadFiles)
      .where(eq(uploadFiles.upload, id))
      .orderBy(uploadFiles.at, uploadFiles.path)
      .all();
  }

  /** Empty for a file that a commit does not read. */
  bytesOf({ versionId }: StagedRow): Uint8Array {
    const { db } = this.#host;
    const chunks = db.select().from(uploadChunks).where(eq(uploadChunks.versionId, versionId));
    return Buffer.concat(
      chunks
        .orderBy(asc(uploadChunks.offset))
        .all()
        .map(({ bytes }) => bytes),
    );
  }

  /** Forgets an upload, and deletes from R2 whatever of it has not become a version. */
  close(id: string): void {
    const { db, files } = this.#host;
    db.transaction(() => {
      files.unstage(this.filesOf(id).map(({ versionId }) => versionId));
      const own = db.select({ id: uploadFiles.versionId }).from(uploadFiles).where(eq(uploadFiles.upload, id));
      db.delete(uploadChunks).where(inArray(uploadChunks.versionId, own)).run();
      db.delete(uploadFiles).where(eq(uploadFiles.upload, id)).run();
      db.delete(uploads).where(eq(uploads.id, id)).run();
    });
    this.#dueAt = undefined;
  }

  closeLapsed(): void {
    const { db, now } = this.#host;
    if (now() < this.dueAt) return;
    for (const { id } of db.select().from(uploads).where(lte(uploads.expiresAt, now())).all()) this.close(id);
    this.#dueAt = undefined;
  }

  erase(): void {
    for (const table of [uploads, uploadFiles, uploadChunks]) this.#host.db.delete(table).run();
  }

  #find(id: string): UploadRow {
    const upload = this.#host.db.select().from(uploads).where(eq(uploads.id, id)).get();
    if (upload) return upload;
    const message =
      "There is no such upload: it has landed, had no part for an hour, or made room for newer ones. Begin another.";
    throw new HoldfastError("not_found", message);
  }

  /** Keeps the totals of `upload` in step. A path that is sent twice is replaced, so a part can be sent again. */
  #insert(upload: UploadRow, { path, bytes, versionId, at = CURRENT }: PartFile & { versionId: string }): void {
    const { db, files } = this.#host;
    const same = and(eq(uploadFiles.upload, upload.id), eq(uploadFiles.at, at), eq(uploadFiles.path, path));
    const earlier = db.delete(uploadFiles).where(same).returning().get();
    if (earlier) {
      db.delete(uploadChunks).where(eq(uploadChunks.versionId, earlier.versionId)).run();
      files.unstage([earlier.versionId]);
    }

    const size = bytes?.length ?? 0;
    const readBytes = isReadByCommit(path) ? size : 0;
    const row = { versionId, upload: upload.id, path, at, size, readBytes, sha256: bytes && sha256(bytes) };
    db.insert(uploadFiles).values(row).run();
    for (let offset = 0; bytes && offset < readBytes; offset += CHUNK_BYTES) {
      const chunk = Buffer.from(bytes.subarray(offset, offset + CHUNK_BYTES));
      db.insert(uploadChunks).values({ versionId, offset, bytes: chunk }).run();
    }
    upload.files += earlier ? 0 : 1;
    upload.bytes += size - (earlier?.size ?? 0);
    upload.readBytes += readBytes - (earlier?.readBytes ?? 0);
  }
}

function checkSize({ files, bytes, readBytes }: UploadRow): void {
  const passed = [
    files > LIMITS.uploadFiles && `${LIMITS.uploadFiles} files`,
    bytes > LIMITS.uploadBytes && `${LIMITS.uploadBytes / MIB} MiB`,
    readBytes > LIMITS.uploadTextBytes && `${LIMITS.uploadTextBytes / MIB} MiB of text that is searched`,
  ].find(Boolean);
  if (passed) throw new HoldfastError("too_large", `An upload takes at most ${passed}. Send the rest in another.`);
}

function viewOf({ id, files, bytes, expiresAt }: UploadRow): Upload {
  return { id, files, bytes, expires_at: isoTime(expiresAt) };
}
