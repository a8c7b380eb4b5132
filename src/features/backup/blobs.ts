import pMap from "p-map";
import * as z from "zod";
import { BACKUP_LIMITS, type BlobPiece } from "../../contract/backup.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import type { PageContents } from "../../storage/backup/page.ts";
import { invalidPage } from "../../storage/backup/tables.ts";
import { deleteBlobs } from "../../storage/blobs.ts";
import { sha256 } from "../../storage/ids.ts";
import { readCursor, toCursor } from "../../storage/paging.ts";

/** The version of the key layout. The meaning of an object's bytes is part of its agent's format. */
export const BLOBS_FORMAT = 1;

const PREFIX = "agents/";
/** Holds the pieces of a large object until the last one arrives. */
const PIECES = "restoring/";

/** `after` is the last key that was sent in full, and `piece` is where to resume in a later one. */
const Position = z.object({
  after: z.string().optional(),
  piece: z.object({ key: z.string(), offset: z.int().min(0) }).optional(),
});

export async function readBlobs(bucket: R2Bucket, cursor: string | undefined): Promise<PageContents> {
  const { blobBytes, pageBlobs } = BACKUP_LIMITS;
  const { after, piece } = readCursor(cursor, Position) ?? {};
  const page = (blobs: BlobPiece[], next?: z.infer<typeof Position>) => ({
    format: BLOBS_FORMAT,
    blobs,
    next_cursor: next ? toCursor(next) : null,
  });
  const pieceOf = async (key: string, offset: number) => {
    const blobs = await readPiece(bucket, key, { offset, length: blobBytes });
    const next = offset + blobBytes;
    return page(blobs, blobs.some(({ size }) => next < size) ? { piece: { key, offset: next } } : { after: key });
  };
  if (piece?.key.startsWith(PREFIX)) return pieceOf(piece.key, piece.offset);

  const { objects, truncated } = await bucket.list({ prefix: PREFIX, startAfter: after, limit: pageBlobs });
  const [first] = objects;
  if (first && first.size > blobBytes) return pieceOf(first.key, 0);

  let bytes = 0;
  const fitting = objects.filter(({ size }) => {
    bytes += size;
    return bytes <= blobBytes;
  });
  const blobs = await pMap(fitting, ({ key }) => readPiece(bucket, key), CONNECTION_LIMIT);
  const isLast = !truncated && fitting.length === objects.length;
  return page(blobs.flat(), isLast ? undefined : { after: fitting.at(-1)?.key ?? after });
}

/** Empty if the object has been deleted since it was listed. */
async function readPiece(bucket: R2Bucket, key: string, range?: { offset: number; length: number }) {
  const object = await bucket.get(key, { range });
  if (!object) return [];
  const base64 = Buffer.from(await object.arrayBuffer()).toString("base64");
  return [{ key, size: object.size, offset: range?.offset ?? 0, base64 }];
}

export async function writeBlobs(bucket: R2Bucket, pieces: BlobPiece[]): Promise<void> {
  await pMap(pieces, (piece) => writePiece(bucket, piece), CONNECTION_LIMIT);
}

export const deletePieces = (bucket: R2Bucket) => deleteBlobs(bucket, { prefix: PIECES });

export const deleteBlobsOf = (bucket: R2Bucket, agent: string) => deleteBlobs(bucket, { prefix: `${PREFIX}${agent}/` });

async function writePiece(bucket: R2Bucket, { key, size, offset, base64 }: BlobPiece): Promise<void> {
  const bytes = Buffer.from(base64, "base64");
  if (!key.startsWith(PREFIX) || offset + bytes.length > size) throw invalidPage(key);
  if (bytes.length === size) return putOnce(bucket, key, bytes);

  const prefix = `${PIECES}${sha256(key)}/`;
  await putOnce(bucket, prefix + String(offset).padStart(16, "0"), bytes);
  if (offset + bytes.length < size || (await bucket.head(key))) return;

  const { objects } = await bucket.list({ prefix });
  if (objects.reduce((sum, piece) => sum + piece.size, 0) !== size) throw invalidPage(`${key}, which lacks a piece`);
  const { readable, writable } = new FixedLengthStream(size);
  const join = async () => {
    for (const piece of objects) await (await bucket.get(piece.key))?.body.pipeTo(writable, { preventClose: true });
    await writable.close();
  };
  await Promise.all([bucket.put(key, readable), join()]);
}

/** R2 allows one write per second to a key. A key's content never changes, so a repeated page need not wait. */
async function putOnce(bucket: R2Bucket, key: string, bytes: Uint8Array): Promise<void> {
  await bucket.put(key, bytes).catch(async (error: unknown) => {
    if (!(await bucket.head(key))) throw error;
  });
}
