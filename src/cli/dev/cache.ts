import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { writeAtomically } from "../files.ts";
import { ROOT } from "../paths.ts";

const CACHE_DIR = join(ROOT, "node_modules/.cache/holdfast");

/** The kernel stamps files from a clock that ticks only every few milliseconds, and so lags behind ours. */
const FILE_CLOCK_LAG_MS = 50;

interface Made<Value> {
  value: Value;
  /** Every file that the value depends on. */
  inputs: string[];
}

/** What `make` gave for this key last time, unless one of its inputs has changed since. */
export async function cached<Value>(key: unknown, make: () => Promise<Made<Value>>): Promise<Value> {
  const file = join(CACHE_DIR, hashOf(key));
  try {
    const entry: Made<Value> & { hash: string } = deserialize(readFileSync(file));
    if (entry.hash === hashOf(entry.inputs.map(stampOf))) return entry.value;
  } catch {
    // No entry yet, or an input is gone.
  }

  const startedAt = Date.now();
  const { value, inputs } = await make();
  try {
    const stamps = inputs.map(stampOf);
    // A file saved meanwhile would pair its new stamp with a value made from its old content.
    if (stamps.every(({ changedAt }) => changedAt < startedAt - FILE_CLOCK_LAG_MS)) {
      writeAtomically(file, serialize({ value, inputs, hash: hashOf(stamps) }));
    }
  } catch {
    // A read-only installation only starts more slowly.
  }
  return value;
}

/** Stands in for the content, which would take ten times as long to hash. No tool can set `ctime` back. */
function stampOf(path: string) {
  const { size, ino, ctimeMs, mtimeMs, birthtimeMs } = statSync(path);
  // A package's files are often hard links, and each new link to one moves its `ctime`.
  return { size, ino, changedAt: path.includes("node_modules") ? Math.max(mtimeMs, birthtimeMs) : ctimeMs };
}

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
