import { randomUUID } from "node:crypto";
import { createWriteStream, openSync, renameSync, rmSync, type WriteStream } from "node:fs";
import { constants } from "node:os";
import { messageOf } from "../contract/errors.ts";
import { ApiError } from "../sdk/client/index.ts";
import { CommandError } from "./command-error.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Writes to a temporary file and renames it, so a partial download never looks complete. Cleans up on a signal. */
export async function streamToFile(
  file: string,
  fill: (stream: WriteStream) => Promise<void>,
  mode?: number,
): Promise<void> {
  const tempFile = `${file}.${randomUUID()}.tmp`;
  const onSignal = (signal: (typeof STOP_SIGNALS)[number]) => {
    rmSync(tempFile, { force: true });
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, onSignal);
  try {
    // Open synchronously, or the file could be created just after a signal handler has removed it.
    await fill(createWriteStream(tempFile, { fd: openSync(tempFile, "wx", mode), flush: true }));
    renameSync(tempFile, file);
  } catch (error) {
    rmSync(tempFile, { force: true });
    if (error instanceof ApiError) throw error;
    throw new CommandError(`${file} was not saved: ${messageOf(error).replace(tempFile, file)}.`);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
  }
}
