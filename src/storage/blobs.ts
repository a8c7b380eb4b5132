import { messageOf } from "../contract/errors.ts";

const KEYS_PER_DELETE = 1000;
/** R2 takes one write per second to a key, and refuses a second one with this code. */
const TOO_SOON = "(10058)";
const WRITE_GAP_MS = 1100;

export type BlobDeletion = { keys: string[] } | { prefix: string };

/** One agent's part of the bucket. Each key is written once. */
export class Blobs {
  readonly #bucket: R2Bucket;
  readonly #prefix: () => string;

  constructor({ bucket, prefix }: { bucket: R2Bucket; prefix: () => string }) {
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  keyOf(name: string): string {
    return this.#prefix() + name;
  }

  put(name: string, content: Uint8Array | string): Promise<void> {
    return withOneRetry(() => this.#bucket.put(this.keyOf(name), content));
  }

  /** For a key that is named after its content, and so may be there already, or be written by another run just now. */
  putOnce(name: string, content: Uint8Array): Promise<void> {
    const key = this.keyOf(name);
    return withOneRetry(async () => (await this.#bucket.head(key)) ?? this.#bucket.put(key, content));
  }

  async get(name: string): Promise<Uint8Array | null> {
    const object = await this.#bucket.get(this.keyOf(name));
    return object && new Uint8Array(await object.arrayBuffer());
  }
}

async function withOneRetry(write: () => Promise<unknown>): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (!messageOf(error).includes(TOO_SOON)) throw error;
    await scheduler.wait(WRITE_GAP_MS);
    await write();
  }
}

export async function deleteBlobs(bucket: R2Bucket, deletion: BlobDeletion): Promise<void> {
  if ("keys" in deletion) {
    for (let start = 0; start < deletion.keys.length; start += KEYS_PER_DELETE) {
      await bucket.delete(deletion.keys.slice(start, start + KEYS_PER_DELETE));
    }
    return;
  }
  const { objects, truncated } = await bucket.list({ prefix: deletion.prefix, limit: KEYS_PER_DELETE });
  await deleteBlobs(bucket, { keys: objects.map(({ key }) => key) });
  if (truncated) await deleteBlobs(bucket, deletion);
}
