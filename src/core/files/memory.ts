import { and, asc, desc, eq, gte, isNotNull, isNull, lt, or, type SQL } from "drizzle-orm";
import {
  fitIndex,
  generateIndex,
  INDEX_PATH,
  type ListedNote,
  WIKI_INDEX_PATH,
  withoutEntries,
} from "../../config/index-format.ts";
import type { Note } from "../../config/note.ts";
import { isNote, isSource, MAX_SOURCE_BYTES, privatePath, splitPrivate } from "../../config/paths.ts";
import { type MemoryFile, NOTES_IN_PROMPT, type PromptMemory } from "../../config/prompt.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { NoteType } from "../../contract/memory.ts";
import type { Database } from "../../storage/database.ts";
import { toText } from "./changes.ts";
import { correctedIndex, withoutDeleted } from "./index-entries.ts";
import { files, notes } from "./schema.ts";
import { pathStartsWith, type Tree } from "./tree.ts";

/** Per note type: about as many as an index in the prompt could list. */
const NOTES_LISTED = 400;
/** The index is read as a list of lines, and each takes memory however short it is. */
const MAX_INDEX_LINES = 200_000;

const isJournal = (path: string) => /^journal\/.+\.md$/i.test(path);

export const isMemory = (path: string): boolean =>
  isNote(path) || isJournal(path) || path === INDEX_PATH || path === WIKI_INDEX_PATH;

/** The part of a file that a prompt could use: a journal's end, the top of each index section, or else the beginning. */
export function excerptOf(stored: string, bytes: Uint8Array): Buffer | null {
  const { path } = splitPrivate(stored);
  if (!isSource(stored) && !isMemory(path)) return null;
  if (path === INDEX_PATH && bytes.length > MAX_SOURCE_BYTES) return excerptOfIndex(toText(bytes));
  return Buffer.from(isJournal(path) ? bytes.subarray(-MAX_SOURCE_BYTES) : bytes.subarray(0, MAX_SOURCE_BYTES));
}

function excerptOfIndex(index: string): Buffer {
  if (index.split(/\r\n?|\n/, MAX_INDEX_LINES + 1).length > MAX_INDEX_LINES) {
    const message = `${INDEX_PATH} must have fewer than ${MAX_INDEX_LINES} lines. Remove some: search finds a note that has no line.`;
    throw new HoldfastError("too_large", message);
  }
  return Buffer.from(fitIndex(index, MAX_SOURCE_BYTES));
}

export function noteRow(path: string, note: Note, commitSeq: number): typeof notes.$inferInsert {
  const { body: _, archived, lastSeen, ...fields } = note;
  const live = !archived && note.supersededBy === null;
  return { ...fields, path, owner: splitPrivate(path).owner, live, lastSeen: lastSeen ?? "", commitSeq };
}

export const ownedBy = (owner: string | null): SQL => (owner === null ? isNull(notes.owner) : eq(notes.owner, owner));

export const isCurrent = (today: string): SQL | undefined =>
  and(eq(notes.live, true), or(isNull(notes.expiresAt), gte(notes.expiresAt, today)));

export const LATEST_FIRST = [desc(notes.lastSeen), desc(notes.commitSeq), desc(notes.path)];

const LISTED = { path: notes.path, name: notes.name, description: notes.description, type: notes.type };

/** The shared notes that are neither archived nor superseded. */
export function listNotes(db: Database): ListedNote[] {
  return db
    .select(LISTED)
    .from(notes)
    .where(and(ownedBy(null), eq(notes.live, true)))
    .orderBy(asc(notes.path))
    .all();
}

export interface MemoryReader {
  db: Database;
  tree: Tree;
  /** The owners whose private files overlay the shared ones, topmost first. */
  owners: readonly string[];
  /** YYYY-MM-DD. */
  today: string;
}

/** What the prompt shows of the agent's memory. */
export function readMemory(reader: MemoryReader): PromptMemory {
  const { db, tree, owners, today } = reader;
  const textOf = (path: string) => {
    const excerpt = tree.topmost(path, owners)?.excerpt;
    return excerpt ? toText(excerpt) : null;
  };
  const withText = (path: string): MemoryFile => ({ path, text: textOf(path) ?? "" });
  const own = privateNotes(reader);
  const hidden = new Set(own.map(({ path }) => path));

  const chosen = (pinned: boolean) => {
    const shared = db
      .select({ path: notes.path })
      .from(notes)
      .where(and(ownedBy(null), isCurrent(today), eq(notes.pinned, pinned)))
      .orderBy(...(pinned ? [asc(notes.path)] : LATEST_FIRST))
      .limit(NOTES_IN_PROMPT + hidden.size)
      .all();
    return [
      ...own.filter((note) => note.current && note.pinned === pinned),
      ...shared.filter(({ path }) => !hidden.has(path)),
    ]
      .slice(0, NOTES_IN_PROMPT)
      .map(({ path }) => withText(path));
  };

  const index = textOf(INDEX_PATH);
  const wikiIndex = textOf(WIKI_INDEX_PATH);
  const shared =
    index === null ? generatedIndex(reader) : withoutEntries(correctedIndex(db, index), retiredNotes(reader));
  const journal = latestJournal(reader);
  return {
    index: withPrivateNotes(shared, own),
    wikiIndex: wikiIndex && withoutDeleted(db, wikiIndex, "wiki"),
    pinned: chosen(true),
    recent: chosen(false),
    journal: journal === undefined ? null : withText(journal),
  };
}

type PrivateNote = ListedNote & { pinned: boolean; current: boolean };

/** The owners' notes, latest first, by the paths that a run sees. Each hides the same path in a lower layer. */
export function privateNotes({ db, owners, today }: Omit<MemoryReader, "tree">): PrivateNote[] {
  const found = new Map<string, PrivateNote>();
  for (const owner of owners) {
    const rows = db
      .select()
      .from(notes)
      .where(ownedBy(owner))
      .orderBy(...LATEST_FIRST)
      .all();
    for (const row of rows) {
      const { path } = splitPrivate(row.path);
      if (!found.has(path)) found.set(path, { ...row, path, current: row.live && (row.expiresAt ?? today) >= today });
    }
  }
  return [...found.values()];
}

/** A session stores no index of its own, since a copy of the shared one would go stale. */
export function withPrivateNotes(shared: string | null, own: PrivateNote[]): string | null {
  if (own.length === 0) return shared;
  const current = own.filter((note) => note.current);
  const hidden = own.map(({ path }) => path);
  const listed = generateIndex(current, "Notes of this session");
  return shared === null ? listed : `${listed}\n${withoutEntries(shared, hidden)}`;
}

function generatedIndex({ db, today }: MemoryReader): string | null {
  const listed = NoteType.options.flatMap((type) =>
    db
      .select(LISTED)
      .from(notes)
      .where(and(ownedBy(null), isCurrent(today), eq(notes.type, type)))
      .orderBy(...LATEST_FIRST)
      .limit(NOTES_LISTED)
      .all(),
  );
  return listed.length > 0 ? generateIndex(listed) : null;
}

/** Two queries, so that each can use an index and neither scans the live notes. */
function retiredNotes({ db, today }: MemoryReader): string[] {
  const where = (condition: SQL) =>
    db
      .select({ path: notes.path })
      .from(notes)
      .where(and(ownedBy(null), condition));
  return [...where(eq(notes.live, false)).all(), ...where(lt(notes.expiresAt, today)).all()].map(({ path }) => path);
}

function latestJournal({ db, owners }: MemoryReader): string | undefined {
  return [...owners, null]
    .flatMap((owner) =>
      db
        .select({ path: files.path })
        .from(files)
        .where(and(pathStartsWith(privatePath(owner, "journal/")), isNotNull(files.excerpt)))
        .orderBy(desc(files.path))
        .limit(1)
        .all(),
    )
    .map(({ path }) => splitPrivate(path).path)
    .sort()
    .at(-1);
}
