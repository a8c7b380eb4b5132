import { randomUUID } from "node:crypto";
import { createWriteStream, renameSync, rmSync, type WriteStream } from "node:fs";
import { ApiError } from "../client/index.ts";
import { messageOf } from "../contract/errors.ts";
import { CommandError } from "./command-error.ts";

/** The file has its name only once it is whole, so half of a download never passes for one. Ctrl-C leaves nothing. */
export async function saveWhole(
  file: string,
  fill: (draft: WriteStream) => Promise<void>,
  mode?: number,
): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  const giveUp = () => {
    rmSync(draft, { force: true });
    process.exit(130);
  };
  process.once("SIGINT", giveUp);
  try {
    await fill(createWriteStream(draft, { mode, flush: true }));
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof ApiError) throw error;
    throw new CommandError(`${file} was not saved: ${messageOf(error).replace(draft, file)}.`);
  } finally {
    process.off("SIGINT", giveUp);
  }
}
