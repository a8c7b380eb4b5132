import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import type { Attachment, MediaType } from "../contract/attachments.ts";
import { LIMITS, MIB } from "../contract/limits.ts";
import { CommandError } from "./command-error.ts";

const TYPES: Record<string, MediaType> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
};

export async function readAttachment(path: string): Promise<Attachment> {
  const media_type = TYPES[extname(path).toLowerCase()];
  if (!media_type) throw new CommandError(`${path} cannot be attached. Use one of ${Object.keys(TYPES).join(", ")}.`);
  if ((await stat(path)).size > LIMITS.attachedBytes)
    throw new CommandError(`${path} is over ${LIMITS.attachedBytes / MIB} MiB, the limit for attachments.`);
  return { media_type, base64: await readFile(path, "base64") };
}
