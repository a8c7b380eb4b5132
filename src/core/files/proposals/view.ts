import pMap from "p-map";
import { CONNECTION_LIMIT } from "../../../contract/limits.ts";
import type { Proposal, ProposedFile } from "../../../contract/proposals.ts";
import { diffableText, unifiedDiff } from "../diff.ts";
import type { FileStore } from "../file-store.ts";
import { conflicts, readProposed, readSnapshot } from "./decide.ts";
import type { Proposals } from "./proposals.ts";
import type { Change, ProposedFileRow } from "./schema.ts";

export async function viewProposal(proposals: Proposals, id: string): Promise<Proposal> {
  const heading = { ...proposals.summary(id), report: proposals.get(id).report };
  const viewChange = async ({ number, summary, sources, status, files }: Change) => ({
    number,
    summary,
    sources,
    status,
    files: await pMap(files, (file) => viewFile(proposals.files, file, status === "discarded"), { concurrency: 1 }),
  });
  return { ...heading, changes: await pMap(proposals.changes(id), viewChange, CONNECTION_LIMIT) };
}

async function viewFile(files: FileStore, file: ProposedFileRow, discarded: boolean): Promise<ProposedFile> {
  const { path, base, sha256 } = file;
  const action = sha256 === null ? "delete" : base ? "update" : "create";
  if (discarded) return { path, action, diff: null, conflict: false };
  const [before, after] = [await readSnapshot(files, path, base), await readProposed(files, file)];
  const diff = before === undefined || after === undefined ? null : diffOf(path, before, after);
  return { path, action, diff, conflict: conflicts(files, file) };
}

function diffOf(path: string, before: Uint8Array | null, after: Uint8Array | null): string {
  const [from, to] = [diffableText(before), diffableText(after)];
  return from === undefined || to === undefined
    ? `Binary or large file ${path} differs\n`
    : unifiedDiff(path, from, to);
}
