import pMap from "p-map";
import { entryPath, INDEX_PATH, linesOf, withEntry, withoutEntries } from "../../config/index-format.ts";
import { parseNote } from "../../config/note.ts";
import { isNote, splitPrivate } from "../../config/paths.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { sha256 } from "../../storage/ids.ts";
import { type Changes, toText } from "./changes.ts";
import { comparable } from "./diff.ts";
import type { FileStore } from "./file-store.ts";
import type { CommitRow, VersionRow } from "./tree.ts";

type Content = Uint8Array | null;
/** What a file holds at some point. The hash is null if that is nothing. */
type Held = { sha256: string | null } & ({ versionId: string } | { bytes: Content });

/** Each is a subrequest, and so is writing it back. */
const MAX_READS = 4500;

const encode = (text: string) => new TextEncoder().encode(text);
const holding = (bytes: Content): Held => ({ sha256: bytes && sha256(bytes), bytes });
const heldIn = (version: VersionRow | undefined): Held =>
  version?.sha256 ? { sha256: version.sha256, versionId: version.id } : holding(null);

export interface UndoPlan {
  changes: Changes;
  /** The files that stay as they are, because what they held before has been redacted. */
  kept: string[];
}

/**
 * The changes that take these commits back and keep what has been written since. Where the two cannot be told apart it
 * throws `conflict`, or with `force` goes back to before the commits. Call it from the `edit` of a commit.
 */
export async function planUndo(files: FileStore, commits: CommitRow[], { force = false } = {}): Promise<UndoPlan> {
  const written = commits.flatMap((commit) => files.tree.versionsIn(commit)).sort((a, b) => b.seq - a.seq);
  const planned = new Map<string, Held>();
  const conflicts = new Set<string>();
  const kept = new Set<string>();
  const read = readerOf(files);
  const latest = (path: string): Held => planned.get(path) ?? files.tree.file(path) ?? holding(null);
  const readLatest = async (path: string) => (await read([latest(path)]))[0] ?? null;

  /** Undefined for a conflict. */
  async function revert(version: VersionRow, earlier: VersionRow | undefined): Promise<Held | undefined> {
    const { path, redacted } = version;
    const [was, became] = [heldIn(earlier), heldIn(version)];
    if (earlier?.redacted || redacted) {
      if (path === INDEX_PATH) return revertIndex(notesIn(written), () => true);
      return !earlier?.redacted && was.sha256 === latest(path).sha256 ? was : undefined;
    }
    if ([was.sha256, became.sha256].includes(latest(path).sha256)) return was;

    const [before = null, after = null, now = null] = await read([was, became, latest(path)]);
    if (path === INDEX_PATH) {
      const { touched, wasListed } = compareIndexes(before, after);
      // The first index lists the notes that were there before it, and they stay.
      return revertIndex(touched, (note) => before === null || wasListed.has(note));
    }
    const reverted = await revertLines(path, { before, after, now });
    return reverted === undefined ? undefined : holding(reverted);
  }

  /** Every capture writes at the top of a section, so two always touch; but each entry stands alone. */
  async function revertIndex(touched: string[], belongs: (path: string) => boolean): Promise<Held> {
    const now = await readLatest(INDEX_PATH);
    if (now === null) return holding(null);
    let index = withoutEntries(toText(now), touched);
    for (const path of new Set(touched)) {
      const bytes = await readLatest(path);
      const note = bytes && parseNote(path, toText(bytes)).note;
      if (note && belongs(path) && note.supersededBy === null) index = withEntry(index, { ...note, path });
    }
    return holding(encode(index));
  }

  // The index goes last, since its lines follow from what becomes of the notes.
  for (const version of written.toSorted((a, b) => Number(a.path === INDEX_PATH) - Number(b.path === INDEX_PATH))) {
    const { path } = version;
    const earlier = files.tree.versionBefore(version);
    const reverted = await revert(version, earlier);
    if (!reverted) conflicts.add(path);
    if (!reverted && earlier?.redacted) {
      // What was redacted cannot come back, and the file as it stands is better than none.
      kept.add(path);
      continue;
    }
    kept.delete(path);
    planned.set(path, reverted ?? heldIn(earlier));
  }
  if (!force && conflicts.size > 0) throw conflictIn([...conflicts]);
  const contents = await read([...planned.values()]);
  return {
    changes: new Map([...planned.keys()].map((path, index) => [path, contents[index] ?? null])),
    kept: [...kept],
  };
}

const notesIn = (versions: VersionRow[]) => versions.map(({ path }) => path).filter(isNote);

function conflictIn(paths: string[]): HoldfastError {
  const message = `${paths.slice(0, 5).join(", ")} changed since, in the same lines or too much to merge, or lost a version to redaction. Undo the later change first, or set \`force\` to discard it.`;
  return new HoldfastError("conflict", message, paths);
}

/** Reads for one undo, up to `MAX_READS` in all. */
function readerOf(files: FileStore) {
  let left = MAX_READS;
  const readOne = async (held: Held) =>
    "bytes" in held ? held.bytes : (await files.readVersion(held.versionId)).bytes;
  return (all: Held[]): Promise<Content[]> => {
    left -= all.filter((held) => !("bytes" in held)).length;
    if (left >= 0) return pMap(all, readOne, CONNECTION_LIMIT);
    const message = `This undo would read more than ${MAX_READS} versions. Undo later runs first, or restore the files one by one.`;
    throw new HoldfastError("too_large", message);
  };
}

type States = Record<"before" | "after" | "now", Content>;

async function revertLines(path: string, states: States): Promise<Content | undefined> {
  // A file that was made is one whole, but for a journal, whose entries stand alone.
  const isJournal = splitPrivate(path).path.startsWith("journal/");
  if (states.now === null || states.after === null || (states.before === null && !isJournal)) return undefined;
  const [before, after, now] = [states.before, states.after, states.now].map(comparable);
  if (before === undefined || after === undefined || now === undefined) return undefined;
  const withoutEntry = isJournal ? withoutAppended(now, after, before) : undefined;
  const { mergeTexts } = await import("../../config/text/merge.ts");
  const reverted = withoutEntry ?? mergeTexts({ base: after, ours: before, theirs: now });
  if (reverted === undefined) return undefined;
  return isJournal && reverted.trim() === "" ? null : encode(reverted);
}

/** A journal's entries repeat each other's lines, but a whole entry names its run and so occurs once. */
function withoutAppended(now: string, after: string, before: string): string | undefined {
  const parts = after.startsWith(before) ? now.split(after.slice(before.length), 3) : [];
  return parts.length === 2 ? parts.join("") : undefined;
}

/** The notes whose lines differ, and those that the earlier index lists. */
function compareIndexes(before: Content, after: Content): { touched: string[]; wasListed: Set<string> } {
  const linesIn = (bytes: Content) => new Set(linesOf(bytes ? toText(bytes) : ""));
  const [oldLines, newLines] = [linesIn(before), linesIn(after)];
  const pathsIn = (lines: Iterable<string>) => [...lines].flatMap((line) => entryPath(line) ?? []);
  const differing = [...oldLines, ...newLines].filter((line) => oldLines.has(line) !== newLines.has(line));
  return { touched: pathsIn(differing), wasListed: new Set(pathsIn(oldLines)) };
}
