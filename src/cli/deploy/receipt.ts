import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { writeAtomically } from "../files.ts";

/** What this machine last deployed. It is written only once all of a deploy has succeeded, triggers included. */
export interface Receipt {
  fingerprint: string;
  version?: string;
  url?: string;
}

export function readReceipt(file: string): Receipt | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // Without one, the upload is only made again.
    return undefined;
  }
}

export const writeReceipt = (file: string, receipt: Receipt) => writeAtomically(file, `${JSON.stringify(receipt)}\n`);

/** Beside a Worker's code, wrangler writes a README with the time, and source maps with this machine's paths. */
const INCIDENTAL = /^README\.md$|\.js\.map$/;

export function fingerprintOf(folders: string[], settings: unknown = null): string {
  const hash = createHash("sha256").update(JSON.stringify(settings));
  for (const folder of folders) {
    const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
      .filter((path) => !INCIDENTAL.test(path));
    for (const path of paths.sort()) hash.update(`\0${path}\0`).update(readFileSync(join(folder, path)));
  }
  return hash.digest("hex");
}
