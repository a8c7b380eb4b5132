import { entryPath, indexHeading, indexLine, type ListedNote, linesOf } from "../../config/index-format.ts";
import { lineEndingOf } from "../../config/text/lines.ts";
import { outlineOf } from "../../config/text/markdown.ts";

/** Lists the note first under its type's heading. An entry that it has already, perhaps reworded by hand, stays. */
export function withEntry(index: string, note: ListedNote): string {
  const lines = linesOf(index);
  if (lines.some((line) => entryPath(line) === note.path)) return index;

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
