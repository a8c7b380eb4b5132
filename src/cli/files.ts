import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode } from "./command-error.ts";

/** A file's text without its byte order mark, or undefined if there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Writes a file that only its owner can read. Neither a crash nor another process sees a partial file. */
export function writeAtomically(path: string, content: string | Uint8Array): void {
  const tempFile = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(tempFile, content, { mode: 0o600, flush: true });
  renameSync(tempFile, path);
}
