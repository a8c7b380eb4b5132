import { applyPatch } from "diff";
import { HoldfastError } from "../contract/errors.ts";
import { entryPath, INDEX_PATH, linesOf, withoutEntries } from "../spec/index-format.ts";
import { parseNote } from "../spec/note.ts";
import { splitPrivate } from "../spec/paths.ts";
import { type Changes, toText } from "./changes.ts";
import { comparable, patchOf } from "./diff.ts";
import { withEntry } from "./memory-index.ts";
import type { CommitRow, VersionRow } from "./tree.ts";
import type { Vault } from "./vault.ts";

type Content = Uint8Array | null;

const encode = (text: string) => new TextEncoder().encode(text);
const isSame = (a: Content, b: Content) => (a && b ? Buffer.compare(a, b) === 0 : a === b);

/**
 * The changes that take these commits back and keep what has been written since. Where the two cannot be told apart it
 * throws `conflict`, or with `force` goes back to before the commits. Call it from the `edit` of a commit.
 */
export async function planUndo(vault: Vault, commits: CommitRow[], { force = false } = {}): Promise<Changes> {
  const written = commits.flatMap((commit) => vault.tree.versionsIn(commit)).sort((a, b) => b.seq - a.seq);
  const changes: Changes = new Map();
  const conflicts = new Set<string>();
  const contentOf = async (version: VersionRow | undefined) =>
    version && !version.redacted ? (await vault.readVersion(version.id)).bytes : null;
  const latest = async (path: string) => (changes.has(path) ? (changes.get(path) ?? null) : vault.read(path));

  // The index goes last, since its lines follow from what becomes of the notes.
  for (const version of written.toSorted((a, b) => Number(a.path === INDEX_PATH) - Number(b.path === INDEX_PATH))) {
    const { path } = version;
    const earlier = vault.tree.versionBefore(version);
    const [before, after, now] = [await contentOf(earlier), await contentOf(version), await latest(path)];
    // What was redacted cannot come back, and the file as it stands is better than none.
    if (earlier?.redacted) conflicts.add(path);
    else if (isSame(now, after) || isSame(now, before)) changes.set(path, before);
    else if (path === INDEX_PATH) changes.set(path, now && (await revertIndex({ before, after, now }, latest)));
    else {
      const reverted = revertLines(path, { before, after, now });
      if (reverted === undefined) conflicts.add(path);
      changes.set(path, reverted === undefined ? before : reverted);
    }
  }
  if (force || conflicts.size === 0) return changes;
  const paths = [...conflicts];
  const message = `${paths.slice(0, 5).join(", ")} changed since, in the same place, or lost a version to redaction. Undo the later change first, or set \`force\` to discard it.`;
  throw new HoldfastError("conflict", message, paths);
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
