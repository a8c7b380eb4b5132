import { applyPatch } from "diff";
import pMap from "p-map";
import { HoldfastError } from "../contract/errors.ts";
import { SIX_AT_ONCE } from "../contract/limits.ts";
import { entryPath, INDEX_PATH, linesOf, withoutEntries } from "../spec/index-format.ts";
import { parseNote } from "../spec/note.ts";
import { splitPrivate } from "../spec/paths.ts";
import { sha256 } from "../storage/ids.ts";
import { type Changes, toText } from "./changes.ts";
import { comparable, patchOf } from "./diff.ts";
import { withEntry } from "./memory-index.ts";
import type { CommitRow, VersionRow } from "./tree.ts";
import type { Vault } from "./vault.ts";

type Content = Uint8Array | null;
/** What a file holds at some point. The hash is null if that is nothing. */
type Held = { sha256: string | null } & ({ versionId: string } | { bytes: Content });

/** Each is a subrequest, and so is writing it back. */
const MAX_READS = 4500;

const encode = (text: string) => new TextEncoder().encode(text);
const holding = (bytes: Content): Held => ({ sha256: bytes && sha256(bytes), bytes });
const heldIn = (version: VersionRow | undefined): Held =>
  version?.sha256 ? { sha256: version.sha256, versionId: version.id } : holding(null);

/**
 * The changes that take these commits back and keep what has been written since. Where the two cannot be told apart it
 * throws `conflict`, or with `force` goes back to before the commits. Call it from the `edit` of a commit.
 */
export async function planUndo(vault: Vault, commits: CommitRow[], { force = false } = {}): Promise<Changes> {
  const written = commits.flatMap((commit) => vault.tree.versionsIn(commit)).sort((a, b) => b.seq - a.seq);
  const planned = new Map<string, Held>();
  const conflicts = new Set<string>();
  const read = readerOf(vault);
  const latest = (path: string): Held => planned.get(path) ?? vault.tree.file(path) ?? holding(null);
  const readLatest = async (path: string) => (await read([latest(path)]))[0] ?? null;

  /** Undefined for a conflict. */
  async function revert(path: string, was: Held, became: Held): Promise<Held | undefined> {
    if ([was.sha256, became.sha256].includes(latest(path).sha256)) return was;
    const [before = null, after = null, now = null] = await read([was, became, latest(path)]);
    const states = { before, after, now };
    const reverted = path === INDEX_PATH ? now && (await revertIndex(states, readLatest)) : revertLines(path, states);
    return reverted === undefined ? undefined : holding(reverted);
  }

  // The index goes last, since its lines follow from what becomes of the notes.
  for (const version of written.toSorted((a, b) => Number(a.path === INDEX_PATH) - Number(b.path === INDEX_PATH))) {
    const { path } = version;
    const earlier = vault.tree.versionBefore(version);
    const reverted = earlier?.redacted ? undefined : await revert(path, heldIn(earlier), heldIn(version));
    if (!reverted) conflicts.add(path);
    // What was redacted cannot come back, and the file as it stands is better than none.
    if (!earlier?.redacted) planned.set(path, reverted ?? heldIn(earlier));
  }
  if (!force && conflicts.size > 0) throw conflictIn([...conflicts]);
  const contents = await read([...planned.values()]);
  return new Map([...planned.keys()].map((path, index) => [path, contents[index] ?? null]));
}

function conflictIn(paths: string[]): HoldfastError {
  const message = `${paths.slice(0, 5).join(", ")} changed since, in the same place, or lost a version to redaction. Undo the later change first, or set \`force\` to discard it.`;
  return new HoldfastError("conflict", message, paths);
}

/** Reads for one undo, up to `MAX_READS` in all. */
function readerOf(vault: Vault) {
  let left = MAX_READS;
  const readOne = async (held: Held) =>
    "bytes" in held ? held.bytes : (await vault.readVersion(held.versionId)).bytes;
  return (all: Held[]): Promise<Content[]> => {
    left -= all.filter((held) => !("bytes" in held)).length;
    if (left >= 0) return pMap(all, readOne, SIX_AT_ONCE);
    const message = `This undo would read more than ${MAX_READS} versions. Undo later runs first, or restore the files one by one.`;
    throw new HoldfastError("too_large", message);
  };
}

type States = Record<"before" | "after" | "now", Content>;

function revertLines(path: string, states: States): Content | undefined {
  // A file that was made is one whole, but for a journal, whose entries stand alone.
  const isJournal = splitPrivate(path).path.startsWith("journal/");
  if (states.now === null || states.after === null || (states.before === null && !isJournal)) return undefined;
  const [before, after, now] = [states.before, states.after, states.now].map(comparable);
  if (before === undefined || after === undefined || now === undefined) return undefined;
  const reverted = applyPatch(now, patchOf(path, after, before, isJournal ? 0 : 1));
  if (reverted === false) return undefined;
  return isJournal && reverted.trim() === "" ? null : encode(reverted);
}

/** Every capture writes at the top of a section, so two always touch; but each entry stands alone. */
async function revertIndex(states: States, read: (path: string) => Promise<Content>): Promise<Uint8Array> {
  const [before = "", after = "", now = ""] = [states.before, states.after, states.now].map((bytes) =>
    bytes ? toText(bytes) : "",
  );
  const [oldLines, newLines] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const pathsIn = (lines: Iterable<string>) => [...lines].flatMap((line) => entryPath(line) ?? []);
  const touched = pathsIn([...oldLines, ...newLines].filter((line) => oldLines.has(line) !== newLines.has(line)));
  const wasListed = new Set(pathsIn(oldLines));

  let index = withoutEntries(now, touched);
  for (const path of new Set(touched)) {
    const bytes = await read(path);
    const note = bytes && parseNote(path, toText(bytes)).note;
    // The first index lists the notes that were there before it, and they stay.
    const belongs = wasListed.has(path) || states.before === null;
    if (note && belongs && note.supersededBy === null) index = withEntry(index, { ...note, path });
  }
  return encode(index);
}
