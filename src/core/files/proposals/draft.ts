import { isIndex } from "./indexes.ts";
import type { NewChange, ProposalHeader, Proposals } from "./proposals.ts";
import type { FileSnapshot } from "./schema.ts";

type ReadText = (path: string) => Promise<string | null>;

/**
 * Adds one write to a held proposal. `edit` sees the proposal's earlier writes. What it reads becomes the base, so a
 * concurrent write causes a conflict and is never overwritten. Indexes are updated when the proposal is applied.
 */
export async function holdWrite(
  proposals: Proposals,
  heading: ProposalHeader,
  edit: (read: ReadText) => Promise<Pick<NewChange, "summary" | "sources" | "files">>,
  signal?: AbortSignal,
): Promise<void> {
  const bases = new Map<string, FileSnapshot | null>();
  const change = await edit(async (path) => {
    if (!bases.has(path)) bases.set(path, proposals.snapshot(path));
    const held = proposals.file(heading.id, path);
    return held ? held.text : proposals.files.readText(path);
  });
  signal?.throwIfAborted();
  const files = Object.entries(change.files);
  const kept = files.length > 1 ? files.filter(([path]) => !isIndex(path)) : files;
  proposals.stage(heading, { ...change, files: Object.fromEntries(kept), bases });
}
