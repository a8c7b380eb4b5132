import type { Blobs } from "../../storage/blobs.ts";
import { toText } from "../files/changes.ts";
import type { ToolContext } from "./tool.ts";

/** About 5,000 tokens. Every later call of the session pays for it again. */
export const MAX_OUTPUT_CHARS = 20_000;
const HEAD_CHARS = 6000;
const TAIL_CHARS = 4000;

const OUTPUT_PATH = /^tool-output\/([^/]+)\/([^/]+)$/;
const blobOf = (runId: string, ref: string) => `outputs/${runId}/${ref}`;

/** Returns the output. If it is too long, stores it in R2 and returns its start and end. */
export async function boundOutput(output: string, { blobs, runId, ref }: ToolContext): Promise<string> {
  if (output.length <= MAX_OUTPUT_CHARS) return output.toWellFormed();
  await blobs.put(blobOf(runId, ref), output);
  const head = output.slice(0, HEAD_CHARS).replace(/\p{Surrogate}$/u, "");
  const tail = output.slice(-TAIL_CHARS).replace(/^\p{Surrogate}/u, "");
  const omitted = output.length - head.length - tail.length;
  const notice = `[${omitted} characters are left out here. read_file gives all of it, at the path tool-output/${runId}/${ref}]`;
  return `${head}\n${notice}\n${tail}`.toWellFormed();
}

export function readOutput(blobs: Blobs, runId: string, ref: string): Promise<Uint8Array | null> {
  return blobs.get(blobOf(runId, ref));
}

/** The output behind a path that `boundOutput` returned; null for any other path. */
export async function readOutputAt(
  blobs: Blobs,
  path: string,
  mayRead: (runId: string, ref: string) => boolean,
): Promise<string | null> {
  const [, runId, ref] = OUTPUT_PATH.exec(path) ?? [];
  const bytes = runId && ref && mayRead(runId, ref) ? await readOutput(blobs, runId, ref) : null;
  return bytes && toText(bytes);
}
