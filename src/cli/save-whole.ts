import { randomUUID } from "node:crypto";
import { createWriteStream, openSync, renameSync, rmSync, type WriteStream } from "node:fs";
import { constants } from "node:os";
import { messageOf } from "../contract/errors.ts";
import { ApiError } from "../sdk/client/index.ts";
import { CommandError } from "./command-error.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The file has its name only once it is whole, so half of a download never passes for one. A signal leaves nothing. */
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
    // Opened at once, or it could come into being just after a signal has removed it.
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
