import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { writeAtomically } from "../files.ts";
import { ROOT } from "../paths.ts";
import { tryLock } from "./locks.ts";

export const CACHE_DIR = join(ROOT, "node_modules/.cache/holdfast");
const LOCK_POLL_MS = 25;

/** File timestamps come from a kernel clock that ticks only every few milliseconds, so they lag behind ours. */
export const FILE_CLOCK_LAG_MS = 50;

interface CacheEntry<Value> {
  value: Value;
  /** Every file that the value depends on. */
  inputs: string[];
}

/** Returns the cached result of `make`, unless one of its inputs has changed. Only one caller runs `make` at a time. */
export async function cached<Value>(key: unknown, make: () => Promise<CacheEntry<Value>>): Promise<Value> {
  const file = join(CACHE_DIR, hashOf(key));
  const entry = read<Value>(file) ?? (await exclusively(key, async () => read<Value>(file) ?? store(file, make)));
  return entry.value;
}

/** Runs `work` once no other caller, in any process, is working under this key. */
export async function exclusively<Result>(key: unknown, work: () => Promise<Result>): Promise<Result> {
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(CACHE_DIR, { recursive: true });
    const file = join(CACHE_DIR, `${hashOf(key)}.lock`);
    // SQLite's own wait would block this thread, which may also hold the lock. The jitter separates two waiters.
    for (unlock = tryLock(file); !unlock; unlock = tryLock(file)) await sleep(LOCK_POLL_MS * (1 + Math.random()));
  } catch {
    // In a read-only installation there is no result to share.
  }
  return work().finally(unlock);
}

function read<Value>(file: string): CacheEntry<Value> | undefined {
  try {
    const entry: CacheEntry<Value> & { hash: string } = deserialize(readFileSync(file));
    return entry.hash === hashOf(entry.inputs.map(fileStamp)) ? entry : undefined;
  } catch {
    // No entry yet, or an input is gone.
    return undefined;
  }
}

async function store<Value>(file: string, make: () => Promise<CacheEntry<Value>>): Promise<CacheEntry<Value>> {
  const startedAt = Date.now();
  const { value, inputs } = await make();
  try {
    const stamps = inputs.map(fileStamp);
    // A file saved during `make` would pair its new stamp with a value made from its old content.
    if (stamps.every(({ changedAt }) => changedAt < startedAt - FILE_CLOCK_LAG_MS)) {
      writeAtomically(file, serialize({ value, inputs, hash: hashOf(stamps) }));
    }
  } catch {
    // A read-only installation works without the cache, but starts more slowly.
  }
  return { value, inputs };
}

/** Used in place of the content, which would take ten times as long to hash. No tool can set `ctime` back. */
function fileStamp(path: string) {
  const { size, ino, ctimeMs, mtimeMs, birthtimeMs } = statSync(path);
  // A package's files are often hard links, and each new link to one moves its `ctime`.
  return { size, ino, changedAt: path.includes("node_modules") ? Math.max(mtimeMs, birthtimeMs) : ctimeMs };
}

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
