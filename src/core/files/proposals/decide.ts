import pMap from "p-map";
import type { CommitReply } from "../../../contract/agents.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../../contract/limits.ts";
import type { ChangeStatus, CommitSelection, ProposalOutcome, Selection } from "../../../contract/proposals.ts";
import { type Changes, toText } from "../changes.ts";
import type { CommitOptions } from "../writes.ts";
import { type Content, conflictsOf, readProposed, readSnapshot } from "./contents.ts";
import { editIndex, indexOf, type Move } from "./indexes.ts";
import type { Proposals } from "./proposals.ts";
import type { Change, IndexTrail } from "./schema.ts";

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
  const { vault } = proposals;
  let taken: Change[] = [];
  let skipped: Change[] = [];
  let trails: Trail[] = [];

  const edit = async () => {
    const chosen = select(proposals, id, verb, selection);
    skipped = chosen.filter((change) => conflictsOf(vault, change).length > 0);
    taken = chosen.filter((change) => !skipped.includes(change));
    if (skipped.length > 0 && (!selection.skip_conflicts || taken.length === 0))
      throw conflict(proposals, skipped, verb);
    const changes = await contentsOf(proposals, taken, verb);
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

function conflict({ vault }: Proposals, changes: Change[], verb: Verb): HoldfastError {
  const paths = changes.flatMap((change) => conflictsOf(vault, change));
  const since = verb === "apply" ? "this was proposed" : "this was applied";
  const message = `${paths.slice(0, 5).join(", ")} changed since ${since}, so nothing was written. Leave out change ${numbersOf(changes).join(", ")}, or edit the files yourself.`;
  return new HoldfastError("conflict", message, paths);
}

async function contentsOf({ vault }: Proposals, changes: Change[], verb: Verb): Promise<Changes> {
  const entries = await pMap(
    changes.flatMap(({ files }) => files),
    async (file) => {
      const bytes = await (verb === "apply" ? readProposed(vault, file) : readSnapshot(vault, file.path, file.base));
      if (bytes !== undefined) return [file.path, bytes] as const;
      const message = `The text of ${file.path} that this needs has been redacted. Leave out change ${file.change}.`;
      throw new HoldfastError("conflict", message, [file.path]);
    },
    CONNECTION_LIMIT,
  );
  return new Map(entries);
}

const textOf = (content: Content) => (content ? toText(content) : null);

/** Adds to `changes` each index that lists one of its files, and gives those indexes' trails as they stand. */
async function addIndexes(proposals: Proposals, id: string, changes: Changes, verb: Verb) {
  const { vault } = proposals;
  const trails: Trail[] = [];
  const undoesAll =
    verb === "undo" &&
    proposals
      .changes(id)
      .every(({ status, files }) => status !== "applied" || files.every(({ path }) => changes.has(path)));

  for (const [index, paths] of Map.groupBy([...changes.keys()], indexOf)) {
    // An index that the proposal writes itself is taken as written.
    if (index === undefined || changes.has(index)) continue;
    const now = proposals.snapshot(index);
    const trail = proposals.get(id).indexes[index];
    const before = trail ? trail.before : now;
    const onlyOurs = !trail || trail.after === now?.sha256;
    trails.push({ index, before, onlyOurs });

    const earlier = verb === "undo" ? await readSnapshot(vault, index, before) : undefined;
    if (undoesAll && trail && onlyOurs && earlier !== undefined) {
      changes.set(index, earlier);
      continue;
    }
    const toMove = async (path: string): Promise<Move> => ({
      path,
      from: await vault.readText(path),
      to: textOf(changes.get(path)),
    });
    const moves = await pMap(paths, toMove, CONNECTION_LIMIT);
    const text = editIndex({ path: index, text: await vault.readText(index), earlier: textOf(earlier) }, moves, vault);
    changes.set(index, new TextEncoder().encode(text));
  }
  return trails;
}
