const DELETES_AT_ONCE = 1000;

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

  async put(name: string, content: Uint8Array | string): Promise<void> {
    await this.#bucket.put(this.keyOf(name), content);
  }

  /** For a key that is named after its content, and so may be there already. R2 takes one write a second to a key. */
  async putOnce(name: string, content: Uint8Array): Promise<void> {
    if (!(await this.#bucket.head(this.keyOf(name)))) await this.put(name, content);
  }

  async get(name: string): Promise<Uint8Array | null> {
    const object = await this.#bucket.get(this.keyOf(name));
    return object && new Uint8Array(await object.arrayBuffer());
  }
}

export async function deleteBlobs(bucket: R2Bucket, deletion: BlobDeletion): Promise<void> {
  if ("keys" in deletion) {
    for (let start = 0; start < deletion.keys.length; start += DELETES_AT_ONCE) {
      await bucket.delete(deletion.keys.slice(start, start + DELETES_AT_ONCE));
    }
    return;
  }
  const { objects, truncated } = await bucket.list({ prefix: deletion.prefix, limit: DELETES_AT_ONCE });
  await deleteBlobs(bucket, { keys: objects.map(({ key }) => key) });
  if (truncated) await deleteBlobs(bucket, deletion);
}
