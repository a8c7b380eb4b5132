import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;

/** Keeps the locks from the garbage collector, which would release them. */
const held = new Set<DatabaseSync>();

/**
 * Locks a file and returns the function that unlocks it, or undefined if it is still locked after `waitMs`.
 * SQLite is Node's only way to a lock of the operating system's, which ends with its process, however that ends.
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

/** It only reads, so two processes that ask at once do not mistake each other for the holder. */
export function isFileLocked(file: string): boolean {
  try {
    using lock = new DatabaseSync(file, { readOnly: true });
    lock.exec("PRAGMA schema_version");
    return false;
  } catch (error) {
    return isBusy(error);
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof Error && "errcode" in error && error.errcode === SQLITE_BUSY;
}
