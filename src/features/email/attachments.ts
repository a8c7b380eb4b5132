import type { FileView } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import type { Body } from "./mail.ts";

const NAME_CHARS = 100;

/** Commits a mail's attachments to its thread's private files, once for its key, and gives a line about each. */
export async function keepAttachments(
  vault: FileView,
  { attachments }: Body,
  { key, sender }: { key: string; sender: string },
): Promise<string[]> {
  if (attachments.length === 0) return [];
  const folder = `mail/${derivedId(key).slice(0, 12)}`;
  // The number keeps two of one name apart, and `..` from being a name.
  const files = attachments.map((file, index) => ({ ...file, path: `${folder}/${index + 1}-${safeName(file.name)}` }));
  const changes = new Map(files.map(({ path, bytes }) => [path, bytes]));
  await vault.commit(changes, { author: `email:${sender}`, message: "Keep a mail's attachments", key });
  return files.map(({ path, type, bytes }) => `Attachment: ${path} (${type}, ${bytes.length} bytes)`);
}

/** Keeps the end of a long name, which says what kind of file it is. */
function safeName(name: string): string {
  const letters = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")];
  return letters.slice(-NAME_CHARS).join("");
}
