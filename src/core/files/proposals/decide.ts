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
import type { Change, FileSnapshot, IndexHistory, ProposedFileRow } from "./schema.ts";

export type Verb = "apply" | "undo";

/** Commits as the caller who decides, with that caller's permissions. */
export type Committer = (
  edit: () => Promise<Changes>,
  options: Pick<CommitOptions, "message" | "also">,
) => Promise<CommitReply>;

interface IndexState extends Pick<IndexHistory, "before"> {
  index: string;
  /** Nobody else has written the index since `before`, so an undo can restore those exact bytes. */
  onlyOurs: boolean;
}

const ALLOWED_STATUSES: Record<Verb | "discard", ChangeStatus[]> = {
  apply: ["pending", "undone"],
  discard: ["pending", "undone"],
  undo: ["applied"],
};

export function selectChanges(
  proposals: Proposals,
  id: string,
  verb: Verb | "discard",
  { changes: numbers }: Selection,
): Change[] {
  const { status } = proposals.get(id);
  const all = proposals.changes(id);
  const isOpen = (change: Change) => ALLOWED_STATUSES[verb].includes(change.status);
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

/** Applies or undoes changes in one commit, whose transaction also updates their status. */
export async function commitProposal(
  proposals: Proposals,
  id: string,
  { verb, commit, ...selection }: CommitSelection & { verb: Verb; commit: Committer },
): Promise<ProposalOutcome> {
  let included: Change[] = [];
  let skipped: Change[] = [];
  let indexStates: IndexState[] = [];

  const edit = async () => {
    const chosen = selectChanges(proposals, id, verb, selection);
    skipped = chosen.filter((change) => conflictsOf(proposals.files, change).length > 0);
    included = chosen.filter((change) => !skipped.includes(change));
    if (skipped.length > 0 && (!selection.skip_conflicts || included.length === 0))
      throw conflict(proposals.files, skipped, verb);
    const changes = await contentsOf(proposals.files, included, verb);
    indexStates = await addIndexes(proposals, id, changes, verb);
    return changes;
  };
  const also = () => {
    // The changes may have been discarded during the upload to R2.
    selectChanges(proposals, id, verb, { changes: numbersOf(included) });
    if (verb === "apply")
      for (const { path } of included.flatMap(({ files }) => files))
        proposals.updateFile(id, path, { text: null, versionId: proposals.snapshot(path)?.versionId ?? null });
    const indexes = { ...proposals.get(id).indexes };
    for (const { index, before, onlyOurs } of indexStates)
      indexes[index] = { before, after: (onlyOurs && proposals.snapshot(index)?.sha256) || null };
    proposals.setStatus(id, included, verb === "apply" ? "applied" : "undone");
    const anyApplied = proposals.changes(id).some(({ status }) => status === "applied");
    proposals.update(id, { indexes: anyApplied ? indexes : {} });
  };

  const message = `${verb === "apply" ? "Apply" : "Undo"} proposal ${id}: ${proposals.get(id).title}`;
  const reply = await commit(edit, { message, also });
  return { proposal: proposals.summary(id), commit: reply, changes: numbersOf(included), skipped: numbersOf(skipped) };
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

/** Adds each index that lists one of the changed files to `changes`, and returns the current state of those indexes. */
async function addIndexes(proposals: Proposals, id: string, changes: Changes, verb: Verb) {
  const { files } = proposals;
  const indexStates: IndexState[] = [];
  const applied = verb === "undo" ? proposals.changes(id).filter(({ status }) => status === "applied") : undefined;
  const undoesAll = applied?.every((change) => change.files.every(({ path }) => changes.has(path)));

  for (const [index, paths] of Map.groupBy([...changes.keys()], indexOf)) {
    // An index that the proposal writes itself is taken as written.
    if (index === undefined || changes.has(index)) continue;
    const now = proposals.snapshot(index);
    const recorded = proposals.get(id).indexes[index];
    const before = recorded ? recorded.before : now;
    const onlyOurs = !recorded || recorded.after === now?.sha256;
    indexStates.push({ index, before, onlyOurs });

    const earlier = verb === "undo" ? await readSnapshot(files, index, before) : undefined;
    if (undoesAll && recorded && onlyOurs && earlier !== undefined) {
      changes.set(index, earlier);
      continue;
    }
    const toMove = async (path: string) => ({ path, from: await files.readText(path), to: textOf(changes.get(path)) });
    const moves = await pMap(paths, toMove, CONNECTION_LIMIT);
    const text = editIndex({ path: index, text: await files.readText(index), earlier: textOf(earlier) }, moves, files);
    changes.set(index, new TextEncoder().encode(text));
  }
  return indexStates;
}

/** Null for no file; undefined if the bytes have been discarded or redacted. */
export type Content = Uint8Array | null | undefined;

export async function readSnapshot(files: FileStore, path: string, snapshot: FileSnapshot | null): Promise<Content> {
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

/** Compares content, not versions, so a file that was changed and changed back does not conflict. */
export function conflicts(files: FileStore, { path, base, sha256 }: ProposedFileRow): boolean {
  const current = files.tree.file(path)?.sha256 ?? null;
  return current !== sha256 && current !== (base?.sha256 ?? null);
}

const conflictsOf = (files: FileStore, change: Change): string[] =>
  change.files.filter((file) => conflicts(files, file)).map(({ path }) => path);
