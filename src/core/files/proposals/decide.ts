import pMap from "p-map";
import type { CommitReply } from "../../../contract/agents.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../../contract/limits.ts";
import type { ChangeStatus, CommitSelection, ProposalOutcome, Selection } from "../../../contract/proposals.ts";
import { sha256 } from "../../../storage/ids.ts";
import { type Changes, toText } from "../changes.ts";
import type { FileStore } from "../file-store.ts";
import type { CommitOptions } from "../writes.ts";
import { editIndex, indexOf } from "./indexes.ts";
import type { Proposals } from "./proposals.ts";
import type { Change, IndexTrail, ProposedFileRow, Snapshot } from "./schema.ts";

export type Verb = "apply" | "undo";

/** Makes the commit in the name, and with the rights, of whoever decides. */
export type Committer = (
  edit: () => Promise<Changes>,
  options: Pick<CommitOptions, "message" | "also">,
) => Promise<CommitReply>;

interface Trail extends Pick<IndexTrail, "before"> {
  index: string;
  /** Nobody else has written the index since `before`, so an undo can put those very bytes back. */
  onlyOurs: boolean;
}

const OPEN_TO: Record<Verb | "discard", ChangeStatus[]> = {
  apply: ["pending", "undone"],
  discard: ["pending", "undone"],
  undo: ["applied"],
};

export function select(
  proposals: Proposals,
  id: string,
  verb: Verb | "discard",
  { changes: numbers }: Selection,
): Change[] {
  const { status } = proposals.get(id);
  const all = proposals.changes(id);
  const isOpen = (change: Change) => OPEN_TO[verb].includes(change.status);
  const chosen = numbers ? [...new Set(numbers)].map((number) => numbered(all, number)) : all.filter(isOpen);
  const closed = chosen.find((change) => !isOpen(change));
  if (closed)
    throw new HoldfastError("already_decided", `Cannot ${verb} change ${closed.number}: it is ${closed.status}.`);
  if (chosen.length === 0)
    throw new HoldfastError("already_decided", `There is nothing to ${verb}: the proposal is ${status}.`);
  return chosen;
}

function numbered(changes: Change[], number: number): Change {
  const change = changes.find((change) => change.number === number);
  if (change) return change;
  throw new HoldfastError("invalid_request", `The proposal has no change ${number}. Use the numbers that it lists.`);
}

/** Applies or undoes changes in one commit, whose transaction also marks them. */
export async function commitProposal(
  proposals: Proposals,
  id: string,
  { verb, commit, ...selection }: CommitSelection & { verb: Verb; commit: Committer },
): Promise<ProposalOutcome> {
  let taken: Change[] = [];
  let skipped: Change[] = [];
  let trails: Trail[] = [];

  const edit = async () => {
    const chosen = select(proposals, id, verb, selection);
    skipped = chosen.filter((change) => conflictsOf(proposals.files, change).length > 0);
    taken = chosen.filter((change) => !skipped.includes(change));
    if (skipped.length > 0 && (!selection.skip_conflicts || taken.length === 0))
      throw conflict(proposals.files, skipped, verb);
    const changes = await contentsOf(proposals.files, taken, verb);
    trails = await addIndexes(proposals, id, changes, verb);
    return changes;
  };
  const also = () => {
    // They may have been discarded while the bytes went to R2.
    select(proposals, id, verb, { changes: numbersOf(taken) });
    if (verb === "apply")
      for (const { path } of taken.flatMap(({ files }) => files))
        proposals.updateFile(id, path, { text: null, versionId: proposals.snapshot(path)?.versionId ?? null });
    const indexes = { ...proposals.get(id).indexes };
    for (const { index, before, onlyOurs } of trails)
      indexes[index] = { before, after: (onlyOurs && proposals.snapshot(index)?.sha256) || null };
    proposals.mark(id, taken, verb === "apply" ? "applied" : "undone");
    const anyApplied = proposals.changes(id).some(({ status }) => status === "applied");
    proposals.update(id, { indexes: anyApplied ? indexes : {} });
  };

  const message = `${verb === "apply" ? "Apply" : "Undo"} proposal ${id}: ${proposals.get(id).title}`;
  const reply = await commit(edit, { message, also });
  return { proposal: proposals.summary(id), commit: reply, changes: numbersOf(taken), skipped: numbersOf(skipped) };
}

const numbersOf = (changes: Change[]) => changes.map(({ number }) => number);

function conflict(files: FileStore, changes: Change[], verb: Verb): HoldfastError {
  const paths = changes.flatMap((change) => conflictsOf(files, change));
  const since = verb === "apply" ? "this was proposed" : "this was applied";
  const message = `${paths.slice(0, 5).join(", ")} changed since ${since}, so nothing was written. Leave out change ${numbersOf(changes).join(", ")}, or edit the files yourself.`;
  return new HoldfastError("conflict", message, paths);
}

async function contentsOf(files: FileStore, changes: Change[], verb: Verb): Promise<Changes> {
  async function read(file: ProposedFileRow) {
    const bytes = await (verb === "apply" ? readProposed(files, file) : readSnapshot(files, file.path, file.base));
    if (bytes !== undefined) return [file.path, bytes] as const;
    const message = `The text of ${file.path} that this needs has been redacted. Leave out change ${file.change}.`;
    throw new HoldfastError("conflict", message, [file.path]);
  }
  const rows = changes.flatMap((change) => change.files);
  return new Map(await pMap(rows, read, CONNECTION_LIMIT));
}

const textOf = (content: Content) => (content ? toText(content) : null);

/** Adds to `changes` each index that lists one of its files, and gives those indexes' trails as they stand. */
async function addIndexes(proposals: Proposals, id: string, changes: Changes, verb: Verb) {
  const { files } = proposals;
  const trails: Trail[] = [];
  const applied = verb === "undo" ? proposals.changes(id).filter(({ status }) => status === "applied") : undefined;
  const undoesAll = applied?.every((change) => change.files.every(({ path }) => changes.has(path)));

  for (const [index, paths] of Map.groupBy([...changes.keys()], indexOf)) {
    // An index that the proposal writes itself is taken as written.
    if (index === undefined || changes.has(index)) continue;
    const now = proposals.snapshot(index);
    const trail = proposals.get(id).indexes[index];
    const before = trail ? trail.before : now;
    const onlyOurs = !trail || trail.after === now?.sha256;
    trails.push({ index, before, onlyOurs });

    const earlier = verb === "undo" ? await readSnapshot(files, index, before) : undefined;
    if (undoesAll && trail && onlyOurs && earlier !== undefined) {
      changes.set(index, earlier);
      continue;
    }
    const toMove = async (path: string) => ({ path, from: await files.readText(path), to: textOf(changes.get(path)) });
    const moves = await pMap(paths, toMove, CONNECTION_LIMIT);
    const text = editIndex({ path: index, text: await files.readText(index), earlier: textOf(earlier) }, moves, files);
    changes.set(index, new TextEncoder().encode(text));
  }
  return trails;
}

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

const conflictsOf = (files: FileStore, change: Change): string[] =>
  change.files.filter((file) => conflicts(files, file)).map(({ path }) => path);
