import {
  generateIndex,
  INDEX_PATH,
  indexLine,
  type ListedNote,
  WIKI_INDEX_PATH,
  withEntry,
  withoutEntries,
} from "../../../config/index-format.ts";
import { parseNote } from "../../../config/note.ts";
import { isNote } from "../../../config/paths.ts";
import { lineEndingOf, withLineEnd } from "../../../config/text/lines.ts";
import type { FileStore } from "../file-store.ts";

// Every capture changes the index, so a proposal that stored its text would conflict with any note written since. Its
// lines are edited when the proposal is applied instead.

/** One file's text before and after a commit. */
export interface FileEdit {
  path: string;
  from: string | null;
  to: string | null;
}

export const isIndex = (path: string): boolean => path === INDEX_PATH || path === WIKI_INDEX_PATH;

export function indexOf(path: string): string | undefined {
  if (isNote(path)) return INDEX_PATH;
  return /^wiki\/[^/]+\.md$/.test(path) && path.toLowerCase() !== "wiki/index.md" ? WIKI_INDEX_PATH : undefined;
}

/** `earlier` is an older text of the index. A line that is added back gets the wording that it had there. */
export function editIndex(
  { path, text, earlier }: { path: string; text: string | null; earlier: string | null },
  edits: FileEdit[],
  files: FileStore,
): string {
  const isWiki = path === WIKI_INDEX_PATH;
  let index = text ?? (isWiki ? "# Wiki Index\n\n" : generateIndex(files.notes()));
  for (const edit of edits) {
    const [before, after] = [entryOf(edit.path, edit.from), entryOf(edit.path, edit.to)];
    if (JSON.stringify(before) === JSON.stringify(after)) continue;
    index = withoutEntries(index, [edit.path]);
    if (!after) continue;
    const line = lineFor(edit.path, earlier ?? "") ?? indexLine(after);
    index = isWiki ? appended(index, line) : withEntry(index, after).replace(indexLine(after), () => line);
  }
  return index;
}

function entryOf(path: string, text: string | null): ListedNote | undefined {
  if (text === null) return undefined;
  const { name, description, type, archived, supersededBy } = parseNote(path, text).note;
  return archived || supersededBy !== null ? undefined : { path, name, description, type };
}

const lineFor = (path: string, index: string) =>
  index.split(/\r\n?|\n/).find((line) => line !== "" && withoutEntries(line, [path]) === "");

function appended(index: string, line: string): string {
  const eol = lineEndingOf(index);
  return withLineEnd(index, eol) + line + eol;
}
