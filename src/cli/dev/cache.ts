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

/** The kernel stamps files from a clock that ticks only every few milliseconds, and so lags behind ours. */
export const FILE_CLOCK_LAG_MS = 50;

interface Made<Value> {
  value: Value;
  /** Every file that the value depends on. */
  inputs: string[];
}

/** What `make` gave for this key last time, unless one of its inputs has changed since. One caller makes it at a time. */
export async function cached<Value>(key: unknown, make: () => Promise<Made<Value>>): Promise<Value> {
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
    // SQLite's own wait would block this thread, which may be the holder's too. The jitter separates two waiters.
    for (unlock = tryLock(file); !unlock; unlock = tryLock(file)) await sleep(LOCK_POLL_MS * (1 + Math.random()));
  } catch {
    // In a read-only installation there is no result to share.
  }
  return work().finally(unlock);
}

function read<Value>(file: string): Made<Value> | undefined {
  try {
    const entry: Made<Value> & { hash: string } = deserialize(readFileSync(file));
    return entry.hash === hashOf(entry.inputs.map(stampOf)) ? entry : undefined;
  } catch {
    // No entry yet, or an input is gone.
    return undefined;
  }
}

async function store<Value>(file: string, make: () => Promise<Made<Value>>): Promise<Made<Value>> {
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
  return { value, inputs };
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
