import { unzipSync } from "fflate";
import { LIMITS, MIB } from "../../../contract/limits.ts";
import { tooLarge } from "../passage.ts";

/** The XML parts of an Office file. Pictures stay packed, and no part is unpacked past the size that it declares. */
export function officeParts(bytes: Uint8Array): Record<string, Uint8Array> {
  let total = 0;
  return unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total <= LIMITS.documentUnzippedBytes) return true;
      throw tooLarge(`Unzipped, and without its pictures, the file is over ${LIMITS.documentUnzippedBytes / MIB} MiB`);
    },
  });
}
