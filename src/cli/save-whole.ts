import { randomUUID } from "node:crypto";
import { createWriteStream, openSync, renameSync, rmSync, type WriteStream } from "node:fs";
import { constants } from "node:os";
import { messageOf } from "../contract/errors.ts";
import { ApiError } from "../sdk/client/index.ts";
import { CommandError } from "./command-error.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Writes to a temporary file and renames it, so a partial download never looks complete. Cleans up on a signal. */
export async function saveWhole(
  file: string,
  fill: (draft: WriteStream) => Promise<void>,
  mode?: number,
): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  const giveUp = (signal: (typeof STOP_SIGNALS)[number]) => {
    rmSync(draft, { force: true });
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, giveUp);
  try {
    // Open synchronously, or the file could be created just after a signal handler has removed it.
    await fill(createWriteStream(draft, { fd: openSync(draft, "wx", mode), flush: true }));
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof ApiError) throw error;
    throw new CommandError(`${file} was not saved: ${messageOf(error).replace(draft, file)}.`);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, giveUp);
  }
}
