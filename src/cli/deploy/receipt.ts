import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { writeAtomically } from "../files.ts";

/** What this machine last deployed. Written only after the entire deploy succeeds, including triggers. */
export interface Receipt {
  fingerprint: string;
  version?: string;
  url?: string;
}

export function readReceipt(file: string): Receipt | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // A missing receipt only causes another upload.
    return undefined;
  }
}

export const writeReceipt = (file: string, receipt: Receipt) => writeAtomically(file, `${JSON.stringify(receipt)}\n`);

/** Wrangler also writes a README with a timestamp, and source maps with local paths. Neither should be hashed. */
const UNHASHED_FILES = /^README\.md$|\.js\.map$/;

export function fingerprintFolders(folders: string[], settings: unknown = null): string {
  const hash = createHash("sha256").update(JSON.stringify(settings));
  for (const folder of folders) {
    const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
      .filter((path) => !UNHASHED_FILES.test(path));
    for (const path of paths.sort()) hash.update(`\0${path}\0`).update(readFileSync(join(folder, path)));
  }
  return hash.digest("hex");
}
