import { constants, deflateRawSync } from "node:zlib";
import { MIB } from "../../contract/limits.ts";

const SLICE_BYTES = MIB;
const DEFLATE = 8;

/** Deflating these again would cost CPU time and save nothing. */
const COMPRESSED = /\.(png|jpe?g|gif|webp|avif|pdf|zip|gz|docx|pptx|xlsx|mp[34]|webm|ogg)$/i;

export type ZipEntry = [path: string, content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>];

export async function* zipped(entries: AsyncIterable<ZipEntry>): AsyncGenerator<Uint8Array> {
  const { Zip, ZipPassThrough } = await import("fflate");

  /** Compresses each slice with zlib. The archive would hold fflate's compressor, 100 KB per file, until its end. */
  class Deflated extends ZipPassThrough {
    override compression = DEFLATE;

    protected override process(slice: Uint8Array, final: boolean): void {
      const finishFlush = final ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
      this.ondata(null, deflateRawSync(slice, { level: 1, finishFlush }), final);
    }
  }

  const ready: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    ready.push(chunk);
  });
  for await (const [path, content] of entries) {
    const entry = COMPRESSED.test(path) ? new ZipPassThrough(path) : new Deflated(path);
    zip.add(entry);
    for await (const bytes of content) {
      for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
        entry.push(bytes.subarray(start, start + SLICE_BYTES), false);
        yield Buffer.concat(ready.splice(0));
      }
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  yield Buffer.concat(ready);
}
