import { indexHeading, indexLine, type ListedNote, linkTo } from "../spec/index-format.ts";
import { fileNameOf } from "../spec/note.ts";
import { lineEndingOf } from "../spec/text/lines.ts";
import { outlineOf } from "../spec/text/markdown.ts";

/** A list item that starts with a link. A link later in a line is a mention, not an entry. */
const ENTRY = /^\s*[-*+]\s+[*_]*\[(?:\\.|[^\\\]]|\](?!\())*\]\(<?(?:\.\/|memory\/)?([^)>#]+)/;

/** Each with its own ending, so that joining them gives the same bytes back. */
function linesOf(index: string): string[] {
  return index.split(/(?<=\n|\r(?!\n))/).filter((line) => line !== "");
}

function isEntryFor(line: string, path: string): boolean {
  const target = ENTRY.exec(line)?.[1];
  return target === linkTo(path) || target === fileNameOf(path);
}

export function withoutEntry(index: string, path: string): string {
  return linesOf(index)
    .filter((line) => !isEntryFor(line, path))
    .join("");
}

/** Lists the note first under its type's heading. An entry that it has already, perhaps reworded by hand, stays. */
export function withEntry(index: string, note: ListedNote): string {
  const lines = linesOf(index);
  if (lines.some((line) => isEntryFor(line, note.path))) return index;

  const eol = lineEndingOf(index);
  const title = indexHeading(note.type);
  const entry = indexLine(note) + eol;
  const ended = (text: string) => (text === "" || /[\r\n]$/.test(text) ? text : text + eol);
  const isBlank = (line: string | undefined) => line?.trim() === "";

  const heading = outlineOf(index).headings.find(({ text }) => text.toLowerCase() === title.toLowerCase());
  if (!heading) return `${ended(index)}${isBlank(lines.at(-1) ?? "") ? "" : eol}## ${title}${eol}${eol}${entry}`;

  const position = heading.line + (isBlank(lines[heading.line]) ? 1 : 0);
  const after = lines.slice(position).join("");
  return ended(lines.slice(0, position).join("")) + entry + (after.startsWith("#") ? eol : "") + after;
}
