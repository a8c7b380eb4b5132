import { and, desc, eq, isNotNull, isNull, notExists } from "drizzle-orm";
import { entryPath, indexLine, linesOf, withEntry, withoutEntries } from "../../config/index-format.ts";
import { fileNameOf } from "../../config/note.ts";
import { type Database, isAmong } from "../../storage/database.ts";
import { files, notes, versions } from "./schema.ts";

// A commit writes only the files that it names, so a note can be edited, restored or deleted while its line in the
// index stays as it was. Such lines are corrected whenever a run reads the index.

/** The most reactivated notes that are added back to the index. Adding one reads the whole index. */
const MAX_RELISTED = 50;

type NoteRow = typeof notes.$inferInsert;

/** Whether both notes would have the same line in the index. */
export const hasSameEntry = (a: NoteRow, b: NoteRow): boolean =>
  a.name === b.name && a.description === b.description && a.live === b.live;

/** Each entry's line, by the path of its note. */
export function entriesOf(index: string): Map<string, string> {
  return new Map(
    linesOf(index).flatMap((line) => {
      const path = entryPath(line);
      return path === undefined ? [] : [[path, line.trim()] as const];
    }),
  );
}

/** Removes the entries of deleted files in `folder`. A link to a file that never existed stays. */
export function withoutDeleted(db: Database, index: string, folder: "memory" | "wiki"): string {
  const linked = [...entriesOf(index).keys()].filter((path) => path === `memory/${fileNameOf(path)}`);
  const paths = linked.map((path) => `${folder}/${fileNameOf(path)}`);
  const current = db.select({ path: files.path }).from(files).where(eq(files.path, versions.path));
  const deleted = db
    .selectDistinct({ path: versions.path })
    .from(versions)
    .where(and(isAmong(versions.path, paths), eq(versions.deleted, true), notExists(current)))
    .all()
    .map(({ path }) => path);
  return withoutEntries(index, deleted);
}

/** Updates the index to match the current notes. A line written after its note's last change is kept. */
export function correctedIndex(db: Database, stored: string): string {
  const changed = db
    .select()
    .from(notes)
    .where(and(isNotNull(notes.outdatedEntry), isNull(notes.owner), eq(notes.live, true)))
    .orderBy(desc(notes.commitSeq))
    .all();
  const index = withoutDeleted(db, stored, "memory");
  if (changed.length === 0) return index;

  const byOutdatedEntry = new Map(changed.map((note) => [note.outdatedEntry, note]));
  const reworded = linesOf(index).map((line) => {
    const note = entryPath(line) === undefined ? undefined : byOutdatedEntry.get(line.trim());
    return note ? line.replace(line.trim(), () => indexLine(note)) : line;
  });
  const entries = entriesOf(index);
  const unlisted = changed.filter(({ path, outdatedEntry }) => outdatedEntry === "" && !entries.has(path));
  return unlisted.slice(0, MAX_RELISTED).reduceRight(withEntry, reworded.join(""));
}
