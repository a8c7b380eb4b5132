import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";
import { isFileLocked, tryLock } from "./file-lock.ts";

/** Long enough for a process that has just been killed to be gone. */
const LOCK_WAIT_MS = 1000;

/** Makes the state folder if need be, and keeps every other launcher out of it until the result is called. */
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

/** Whether a launcher is running on this state. */
export const isLocked = (state: string): boolean => isFileLocked(join(state, "lock"));
