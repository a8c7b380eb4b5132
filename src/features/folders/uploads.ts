import { and, eq, inArray, lte, sql } from "drizzle-orm";
import { isSource } from "../../config/paths.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Upload } from "../../contract/folders.ts";
import { HOUR_MS, LIMITS, MIB } from "../../contract/limits.ts";
import {
  type AgentHost,
  agentMethods,
  isReadByCommit,
  memoize,
  type OwnerCommit,
  type Staged,
  type StagedFile,
} from "../../core/index.ts";
import type { Database } from "../../storage/database.ts";
import { randomId, sha256 } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { uploadChunks, uploadFiles, uploads } from "./schema.ts";

/** The `at` of a file as the commit will leave it, which sorts after all history. */
const CURRENT = Number.MAX_SAFE_INTEGER;

const LIFETIME_MS = HOUR_MS;
const MAX_OPEN = 8;
/** A row holds 2 MB. */
const CHUNK_BYTES = MIB;

/** Twice the compiler's limit, so that its error can name the file, and far below the isolate's memory. */
const MAX_SOURCE_BYTES = 8 * MIB;

interface PartFile {
  path: string;
  /** Null deletes it. */
  bytes: Uint8Array | null;
  at?: number;
}

type StagedRow = typeof uploadFiles.$inferSelect;
type UploadRow = typeof uploads.$inferSelect;

// An upload is a commit that is still arriving. Runs and readers see none of it until it is committed.

/** An upload may be what creates the agent. */
export const newUploadMethods = agentMethods("new-uploads", { begin: beginUpload }, "nothing");
export const uploadMethods = agentMethods(
  "uploads",
  { add: addPart, commit: commitUpload, close: closeUpload },
  "storage",
);

/** The earliest expiry is cached, because the agent asks for it whenever it looks for work. */
const cacheOf = memoize((_: AgentHost): { expiresAt?: number } => ({}));

export function nextExpiry(host: AgentHost): number {
  const earliest = () => host.db.select().from(uploads).orderBy(uploads.expiresAt).get();
  const cache = cacheOf(host);
  cache.expiresAt ??= earliest()?.expiresAt ?? Infinity;
  return cache.expiresAt;
}

function invalidateExpiry(host: AgentHost): void {
  const invalidate = () => delete cacheOf(host).expiresAt;
  invalidate();
  // The cache may be filled again before the transaction ends.
  host.db.onRollback(invalidate);
}

function beginUpload(host: AgentHost): Upload {
  const { db, now, scheduleWork } = host;
  // A push that was killed cannot close its upload, so the one that has been idle longest is evicted.
  const open = db.select().from(uploads).orderBy(uploads.expiresAt, sql`rowid`).all();
  if (open[0] && open.length >= MAX_OPEN) closeUpload(host, open[0].id);
  const upload = { id: randomId(), files: 0, bytes: 0, readBytes: 0, expiresAt: now() + LIFETIME_MS };
  db.insert(uploads).values(upload).run();
  invalidateExpiry(host);
  scheduleWork();
  return viewOf(upload);
}

/** Adds all of a part or none of it. */
async function addPart(host: AgentHost, id: string, part: PartFile[]): Promise<Upload> {
  const { db, now } = host;
  findUpload(db, id);
  const files = part.map((file) => ({ ...file, versionId: randomId() }));
  const record = () => {
    // Read again, since it may have been committed or have expired while the bytes went to R2.
    const upload = { ...findUpload(db, id), expiresAt: now() + LIFETIME_MS };
    for (const file of files) insertFile(host, upload, file);
    checkSize(upload);
    db.update(uploads).set(upload).where(eq(uploads.id, id)).run();
    return viewOf(upload);
  };
  return host.files.stage(files, () => db.transaction(record));
}

/** Turns an upload into one commit. A repeated call returns that commit. */
function commitUpload(host: AgentHost, id: string, options: OwnerCommit) {
  const load = () => loadStaged(host, id);
  return host.commitAsOwner(options, (checked) =>
    host.files.commitStaged(load, { ...checked, key: `upload/${id}`, also: () => closeUpload(host, id) }),
  );
}

function loadStaged({ db, files }: Pick<AgentHost, "db" | "files">, id: string): Staged {
  const rows = filesOf(db, id);
  const current = rows.filter(({ at }) => at === CURRENT);
  const history = rows.filter(({ at }) => at !== CURRENT);
  if (history.length > 0) checkHistory(history, current, files.exists);
  if (current.reduce((total, { path, size }) => total + (isSource(path) ? size : 0), 0) > MAX_SOURCE_BYTES) {
    const message = "Configuration, persona and SKILL.md files may take 4 MiB in all. Move reference text to wiki/.";
    throw new HoldfastError("too_large", message);
  }
  const fileOf = (row: StagedRow): StagedFile & { at: number } => ({ ...row, read: () => bytesOf(db, row) });
  return { files: current.map(fileOf), history: history.map(fileOf) };
}

/** History comes first, from the oldest. */
function filesOf(db: Database, id: string): StagedRow[] {
  findUpload(db, id);
  const { upload, at, path } = uploadFiles;
  return db.select().from(uploadFiles).where(eq(upload, id)).orderBy(at, path).all();
}

/** Empty for a file that a commit does not read. */
function bytesOf(db: Database, file: StagedRow): Uint8Array {
  const { versionId, offset } = uploadChunks;
  const chunks = db.select().from(uploadChunks).where(eq(versionId, file.versionId)).orderBy(offset).all();
  return Buffer.concat(chunks.map(({ bytes }) => bytes));
}

/** Deletes an upload, and those of its files in R2 that have not become versions. */
function closeUpload(host: AgentHost, id: string): void {
  const { db, files } = host;
  db.transaction(() => {
    files.unstage(filesOf(db, id).map(({ versionId }) => versionId));
    const versionIds = db.select({ id: uploadFiles.versionId }).from(uploadFiles).where(eq(uploadFiles.upload, id));
    db.delete(uploadChunks).where(inArray(uploadChunks.versionId, versionIds)).run();
    db.delete(uploadFiles).where(eq(uploadFiles.upload, id)).run();
    db.delete(uploads).where(eq(uploads.id, id)).run();
  });
  invalidateExpiry(host);
}

export function closeExpired(host: AgentHost): void {
  const { db, now } = host;
  if (now() < nextExpiry(host)) return;
  for (const { id } of db.select().from(uploads).where(lte(uploads.expiresAt, now())).all()) closeUpload(host, id);
  invalidateExpiry(host);
}

export function eraseUploads(db: Database): void {
  for (const table of [uploads, uploadFiles, uploadChunks]) db.delete(table).run();
}

function findUpload(db: Database, id: string): UploadRow {
  const upload = db.select().from(uploads).where(eq(uploads.id, id)).get();
  if (upload) return upload;
  const message =
    "There is no such upload: it was committed, got no part for an hour, or made room for newer ones. Begin another.";
  throw new HoldfastError("not_found", message);
}

/** Updates the totals of `upload`. A path that is sent twice is replaced, so a part can be retried. */
function insertFile(
  { db, files }: Pick<AgentHost, "db" | "files">,
  upload: UploadRow,
  file: PartFile & { versionId: string },
): void {
  const { path, bytes, versionId, at = CURRENT } = file;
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

function checkSize({ files, bytes, readBytes }: UploadRow): void {
  const exceeded = [
    files > LIMITS.uploadFiles && `${LIMITS.uploadFiles} files`,
    bytes > LIMITS.uploadBytes && `${LIMITS.uploadBytes / MIB} MiB`,
    readBytes > LIMITS.uploadTextBytes && `${LIMITS.uploadTextBytes / MIB} MiB of text that is searched`,
  ].find(Boolean);
  if (exceeded) throw new HoldfastError("too_large", `An upload takes at most ${exceeded}. Send the rest in another.`);
}

function viewOf({ id, files, bytes, expiresAt }: UploadRow): Upload {
  return { id, files, bytes, expires_at: isoTime(expiresAt) };
}

function checkHistory(history: StagedRow[], current: StagedRow[], exists: boolean): void {
  if (exists) throw new HoldfastError("conflict", "The agent already exists. Upload `history` only to create one.");
  const named = new Set(current.map(({ path }) => path));
  const orphan = history.find(({ path }) => !named.has(path));
  if (!orphan) return;
  const message = `${orphan.path} is in \`history\` and not in \`files\`. Give its content there, or null if it is gone.`;
  throw new HoldfastError("invalid_request", message);
}
