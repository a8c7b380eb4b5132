import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";

const SQLITE_BUSY = 5;

/** Keeps the locks from being garbage collected, which would release them. */
const held = new Set<DatabaseSync>();

/**
 * Locks a file and returns the function that unlocks it, or undefined if it is still locked after `waitMs`. SQLite is
 * Node's only access to an operating system lock, which is released however its process ends.
 */
export function tryLock(file: string, waitMs = 0): (() => void) | undefined {
  const lock = new DatabaseSync(file, { timeout: waitMs });
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    lock.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
  held.add(lock);
  return () => {
    if (held.delete(lock)) lock.close();
  };
}

/** Whether a launcher is using this state. It only reads, so two concurrent checks do not block each other. */
export function isLocked(state: string): boolean {
  try {
    using lock = new DatabaseSync(join(state, "lock"), { readOnly: true });
    lock.exec("PRAGMA schema_version");
    return false;
  } catch (error) {
    return isBusy(error);
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof Error && "errcode" in error && error.errcode === SQLITE_BUSY;
}

/** Long enough for a process that has just been killed to be gone. */
const LOCK_WAIT_MS = 1000;

/** Creates the state folder if needed and locks other launchers out of it. Returns the function that unlocks it. */
export function lockState(state: string): () => void {
  if (mkdirSync(state, { recursive: true, mode: 0o700 })) writeFileSync(join(state, ".gitignore"), "*\n");

  const pidFile = join(state, "pid");
  const unlock = tryLock(join(state, "lock"), LOCK_WAIT_MS);
  if (!unlock) {
    const pid = readTextIfPresent(pidFile)?.trim() || "unknown";
    throw new CommandError(
      `Another Holdfast is running on ${state} (process ${pid}). Stop it, or give this one its own --state.`,
    );
  }
  writeFileSync(pidFile, `${process.pid}\n`);
  return unlock;
}
