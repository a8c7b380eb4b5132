import pMap from "p-map";
import { entryPath, INDEX_PATH, linesOf, withEntry, withoutEntries } from "../../config/index-format.ts";
import { parseNote } from "../../config/note.ts";
import { isNote, splitPrivate } from "../../config/paths.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { sha256 } from "../../storage/ids.ts";
import { type Changes, toText } from "./changes.ts";
import { diffableText } from "./diff.ts";
import type { FileStore } from "./file-store.ts";
import type { CommitRow, VersionRow } from "./tree.ts";

type Content = Uint8Array | null;
/** A file's content at some point. The hash is null if the file does not exist. */
type FileState = { sha256: string | null } & ({ versionId: string } | { bytes: Content });

/** Each read is a subrequest, and so is writing the file back. */
const MAX_READS = 4500;

const encode = (text: string) => new TextEncoder().encode(text);
const stateFromBytes = (bytes: Content): FileState => ({ sha256: bytes && sha256(bytes), bytes });
const stateFromVersion = (version: VersionRow | undefined): FileState =>
  version?.sha256 ? { sha256: version.sha256, versionId: version.id } : stateFromBytes(null);

export interface UndoPlan {
  changes: Changes;
  /** The files that are left unchanged, because their earlier version was redacted. */
  kept: string[];
}

/**
 * Plans the changes that revert these commits and keep later edits. If the two overlap it throws `conflict`, or with
 * `force` restores the state before the commits. Call it from the `edit` of a commit.
 */
export async function planUndo(files: FileStore, commits: CommitRow[], { force = false } = {}): Promise<UndoPlan> {
  const written = commits.flatMap((commit) => files.tree.versionsIn(commit)).sort((a, b) => b.seq - a.seq);
  const planned = new Map<string, FileState>();
  const conflicts = new Set<string>();
  const kept = new Set<string>();
  const read = readerOf(files);
  const latest = (path: string): FileState => planned.get(path) ?? files.tree.file(path) ?? stateFromBytes(null);
  const readLatest = async (path: string) => (await read([latest(path)]))[0] ?? null;

  /** Undefined for a conflict. */
  async function revert(version: VersionRow, earlier: VersionRow | undefined): Promise<FileState | undefined> {
    const { path, redacted } = version;
    const [was, became] = [stateFromVersion(earlier), stateFromVersion(version)];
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
    return reverted === undefined ? undefined : stateFromBytes(reverted);
  }

  /** Captures write at the top of a section, so their lines would always conflict. Reverts entry by entry instead. */
  async function revertIndex(touched: string[], belongs: (path: string) => boolean): Promise<FileState> {
    const now = await readLatest(INDEX_PATH);
    if (now === null) return stateFromBytes(null);
    let index = withoutEntries(toText(now), touched);
    for (const path of new Set(touched)) {
      const bytes = await readLatest(path);
      const note = bytes && parseNote(path, toText(bytes)).note;
      if (note && belongs(path) && note.supersededBy === null) index = withEntry(index, { ...note, path });
    }
    return stateFromBytes(encode(index));
  }

  // The index goes last, since its lines depend on the reverted notes.
  for (const version of written.toSorted((a, b) => Number(a.path === INDEX_PATH) - Number(b.path === INDEX_PATH))) {
    const { path } = version;
    const earlier = files.tree.versionBefore(version);
    const reverted = await revert(version, earlier);
    if (!reverted) conflicts.add(path);
    if (!reverted && earlier?.redacted) {
      // A redacted version cannot be restored, and keeping the current file is better than deleting it.
      kept.add(path);
      continue;
    }
    kept.delete(path);
    planned.set(path, reverted ?? stateFromVersion(earlier));
  }
  if (!force && conflicts.size > 0) throw conflictError([...conflicts]);
  const contents = await read([...planned.values()]);
  return {
    changes: new Map([...planned.keys()].map((path, index) => [path, contents[index] ?? null])),
    kept: [...kept],
  };
}

const notesIn = (versions: VersionRow[]) => versions.map(({ path }) => path).filter(isNote);

function conflictError(paths: string[]): HoldfastError {
  const message = `${paths.slice(0, 5).join(", ")} changed since, in the same lines or too much to merge, or lost a version to redaction. Undo the later change first, or set \`force\` to discard it.`;
  return new HoldfastError("conflict", message, paths);
}

/** Reads for one undo, up to `MAX_READS` in all. */
function readerOf(files: FileStore) {
  let left = MAX_READS;
  const readOne = async (state: FileState) =>
    "bytes" in state ? state.bytes : (await files.readVersion(state.versionId)).bytes;
  return (all: FileState[]): Promise<Content[]> => {
    left -= all.filter((state) => !("bytes" in state)).length;
    if (left >= 0) return pMap(all, readOne, CONNECTION_LIMIT);
    const message = `This undo would read more than ${MAX_READS} versions. Undo later runs first, or restore the files one by one.`;
    throw new HoldfastError("too_large", message);
  };
}

type States = Record<"before" | "after" | "now", Content>;

async function revertLines(path: string, states: States): Promise<Content | undefined> {
  // Creating a file cannot be partly reverted, except for a journal, whose entries are independent.
  const isJournal = splitPrivate(path).path.startsWith("journal/");
  if (states.now === null || states.after === null || (states.before === null && !isJournal)) return undefined;
  const [before, after, now] = [states.before, states.after, states.now].map(diffableText);
  if (before === undefined || after === undefined || now === undefined) return undefined;
  const withoutEntry = isJournal ? withoutAppended(now, after, before) : undefined;
  const { mergeTexts } = await import("../../config/text/merge.ts");
  const reverted = withoutEntry ?? mergeTexts({ base: after, ours: before, theirs: now });
  if (reverted === undefined) return undefined;
  return isJournal && reverted.trim() === "" ? null : encode(reverted);
}

/** Journal entries repeat each other's lines, but a complete entry names its run, so it occurs only once. */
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
