import { sha256 } from "../../../storage/ids.ts";
import type { FileStore } from "../file-store.ts";
import type { Change, ProposedFileRow, Snapshot } from "./schema.ts";

/** Null for no file; undefined if the bytes have been discarded or redacted. */
export type Content = Uint8Array | null | undefined;

export async function readSnapshot(files: FileStore, path: string, snapshot: Snapshot | null): Promise<Content> {
  if (!snapshot) return null;
  if (files.tree.file(path)?.versionId === snapshot.versionId) return files.read(path);
  const { bytes } = await files.readVersion(snapshot.versionId);
  return bytes && sha256(bytes) === snapshot.sha256 ? bytes : undefined;
}

export async function readProposed(
  files: FileStore,
  { path, sha256, text, versionId }: ProposedFileRow,
): Promise<Content> {
  if (sha256 === null) return null;
  if (text !== null) return new TextEncoder().encode(text);
  return versionId === null ? undefined : readSnapshot(files, path, { versionId, sha256 });
}

/** By content and not by version, so a file that has been changed and changed back is no conflict. */
export function conflicts(files: FileStore, { path, base, sha256 }: ProposedFileRow): boolean {
  const current = files.tree.file(path)?.sha256 ?? null;
  return current !== sha256 && current !== (base?.sha256 ?? null);
}

export const conflictsOf = (vault: FileStore, { files }: Change): string[] =>
  files.filter((file) => conflicts(vault, file)).map(({ path }) => path);
