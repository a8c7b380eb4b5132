import { sha256 } from "../../../storage/ids.ts";
import type { Vault } from "../vault.ts";
import type { Change, ProposedFileRow, Snapshot } from "./schema.ts";

/** Null for no file; undefined if the bytes have been discarded or redacted. */
export type Content = Uint8Array | null | undefined;

export async function readSnapshot(vault: Vault, path: string, snapshot: Snapshot | null): Promise<Content> {
  if (!snapshot) return null;
  if (vault.tree.file(path)?.versionId === snapshot.versionId) return vault.read(path);
  const { bytes } = await vault.readVersion(snapshot.versionId);
  return bytes && sha256(bytes) === snapshot.sha256 ? bytes : undefined;
}

export async function readProposed(vault: Vault, { path, sha256, text, versionId }: ProposedFileRow): Promise<Content> {
  if (sha256 === null) return null;
  if (text !== null) return new TextEncoder().encode(text);
  return versionId === null ? undefined : readSnapshot(vault, path, { versionId, sha256 });
}

/** By content and not by version, so a file that has been changed and changed back is no conflict. */
export function conflicts(vault: Vault, { path, base, sha256 }: ProposedFileRow): boolean {
  const current = vault.tree.file(path)?.sha256 ?? null;
  return current !== sha256 && current !== (base?.sha256 ?? null);
}

export const conflictsOf = (vault: Vault, { files }: Change): string[] =>
  files.filter((file) => conflicts(vault, file)).map(({ path }) => path);
