import { and, asc, desc, eq, isNotNull } from "drizzle-orm";
import { INDEX_PATH, type ListedNote } from "../spec/index-format.ts";
import type { Note } from "../spec/note.ts";
import { isNote, isSource, MAX_SOURCE_BYTES } from "../spec/paths.ts";
import { type MemoryFile, NOTES_IN_PROMPT, type PromptMemory } from "../spec/prompt.ts";
import type { Database } from "../storage/database.ts";
import { toText } from "./changes.ts";
import { files, notes } from "./schema.ts";
import { startsWith, type Tree } from "./tree.ts";

const WIKI_INDEX_PATH = "wiki/INDEX.md";

/** More than an index that fits in the prompt could list. */
const NOTES_LISTED = 2000;

const isJournal = (path: string) => /^journal\/.+\.md$/i.test(path);

export const shapesPrompt = (path: string): boolean =>
  isSource(path) || isNote(path) || isJournal(path) || path === INDEX_PATH || path === WIKI_INDEX_PATH;

/** As much of a file as a prompt could use: a journal's end, anything else's beginning. */
export function excerptOf(path: string, bytes: Uint8Array): Buffer | null {
  if (!shapesPrompt(path)) return null;
  return Buffer.from(isJournal(path) ? bytes.subarray(-MAX_SOURCE_BYTES) : bytes.subarray(0, MAX_SOURCE_BYTES));
}

export function noteRow(path: string, note: Note, commitSeq: number): typeof notes.$inferInsert {
  const { name, description, type, pinned } = note;
  const live = !note.archived && note.supersededBy === null;
  return { path, name, description, type, pinned, live, lastSeen: note.lastSeen ?? "", commitSeq };
}

export function listNotes(db: Database): ListedNote[] {
  const columns = { path: notes.path, name: notes.name, description: notes.description, type: notes.type };
  return db.select(columns).from(notes).where(eq(notes.live, true)).orderBy(asc(notes.path)).limit(NOTES_LISTED).all();
}

/** What the prompt shows of the agent's memory. */
export function readMemory(db: Database, tree: Tree): PromptMemory {
  const textOf = (path: string) => {
    const excerpt = tree.file(path)?.excerpt;
    return excerpt ? toText(excerpt) : null;
  };
  const withText = ({ path }: { path: string }): MemoryFile => ({ path, text: textOf(path) ?? "" });
  const liveNotes = (pinned: boolean) =>
    db
      .select({ path: notes.path })
      .from(notes)
      .where(and(eq(notes.live, true), eq(notes.pinned, pinned)))
      .orderBy(...(pinned ? [] : [desc(notes.lastSeen), desc(notes.commitSeq)]), asc(notes.path))
      .limit(NOTES_IN_PROMPT)
      .all()
      .map(withText);

  const index = textOf(INDEX_PATH);
  const journal = db
    .select({ path: files.path })
    .from(files)
    .where(and(startsWith("journal/"), isNotNull(files.excerpt)))
    .orderBy(desc(files.path))
    .limit(1)
    .get();
  return {
    index,
    wikiIndex: textOf(WIKI_INDEX_PATH),
    pinned: liveNotes(true),
    recent: liveNotes(false),
    journal: journal ? withText(journal) : null,
    listed: index === null ? listNotes(db) : [],
  };
}
