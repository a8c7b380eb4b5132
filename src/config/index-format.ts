import { unescape as decodeLink } from "node:querystring";
import { ownValue } from "../contract/json.ts";
import type { NoteType } from "../contract/memory.ts";
import { fileNameOf } from "./note.ts";
import { lineEndingOf, oneLine, withLineEnd } from "./text/lines.ts";
import { outlineOf } from "./text/markdown.ts";

export const INDEX_PATH = "memory/INDEX.md";
export const WIKI_INDEX_PATH = "wiki/INDEX.md";

/** The fields of a note that the index shows. */
export interface ListedNote {
  path: string;
  name: string;
  description: string;
  type: string;
}

const HEADINGS: Record<NoteType, string> = {
  user: "User Profile",
  feedback: "Critical Feedback",
  project: "Active Projects",
  decision: "Locked Decisions",
  reference: "Reference",
};

const indexHeading = (type: string): string => ownValue<string>(HEADINGS, type) ?? HEADINGS.reference;

export function indexLine({ path, name, description }: ListedNote): string {
  const label = oneLine(name).replace(/[\\[\]<`]/g, "\\$&");
  const summary = oneLine(description).replaceAll("<", "\\<");
  return `- [${label}](${linkTo(path)})${summary && ` — ${summary}`}`;
}

/** A note's file name, with only those characters escaped that would end a link. */
function linkTo(path: string): string {
  return fileNameOf(path).replace(/[ ()<>#%]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Generates the index for a folder that has none. */
export function generateIndex(notes: readonly ListedNote[], title = "Memory Index"): string {
  const byPath = notes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const sections = Object.values(HEADINGS).flatMap((heading) => {
    const lines = byPath.filter(({ type }) => indexHeading(type) === heading).map(indexLine);
    return lines.length > 0 ? [`## ${heading}\n\n${lines.join("\n")}\n`] : [];
  });
  return [`# ${title}\n`, ...sections].join("\n");
}

/** A list item that starts with a link. A link later in a line is a mention, not an entry. */
const ENTRY = /^\s*[-*+]\s+[*_]*\[(?:\\.|[^\\\]]|\](?!\())*\]\(<?(?:\.\/|memory\/)?([^)>#]+)/;
const MENTION =
  /\]\(<?(?:\.\/|memory\/)?([^)>#\r\n]{1,600})|\[\[([^\]|#\r\n]{1,600})|(?<![^\s`(*/])([^\s`()[\]<>*/]{1,600}\.md)/gi;

const pathOf = (link: string) => `memory/${decodeLink(link)}`;

/** Keeps each line's ending, so that joining the lines gives the same bytes back. */
export const linesOf = (index: string): string[] => index.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

/** The note that this line of the index lists, if any. */
export function entryPath(line: string): string | undefined {
  const link = ENTRY.exec(line)?.[1];
  return link === undefined ? undefined : pathOf(link);
}

/** The notes that the index mentions in any way: by a link, a wiki link or a plain file name. */
export function mentionedPaths(index: string): string[] {
  return Array.from(index.matchAll(MENTION), ([, link, stem, name = ""]) =>
    pathOf(link ?? stem?.replace(/(\.md)?$/, ".md") ?? name),
  );
}

/** An entry names a file without its folder, so this also works for the wiki's index. */
export function withoutEntries(index: string, paths: readonly string[]): string {
  if (paths.length === 0) return index;
  const dropped = new Set<string | undefined>(paths.map((path) => `memory/${fileNameOf(path)}`));
  return linesOf(index)
    .filter((line) => !dropped.has(entryPath(line)))
    .join("");
}

/** Lists the note first under its type's heading. An existing entry, which may have been edited by hand, is kept. */
export function withEntry(index: string, note: ListedNote): string {
  const lines = linesOf(index);
  if (lines.some((line) => entryPath(line) === note.path)) return index;

  const eol = lineEndingOf(index);
  const title = indexHeading(note.type);
  const entry = indexLine(note) + eol;

  const isBlank = (line: string | undefined) => line?.trim() === "";

  const heading = outlineOf(index).headings.find(({ text }) => text.toLowerCase() === title.toLowerCase());
  if (!heading)
    return `${withLineEnd(index, eol)}${isBlank(lines.at(-1) ?? "") ? "" : eol}## ${title}${eol}${eol}${entry}`;

  const position = heading.line + (isBlank(lines[heading.line]) ? 1 : 0);
  const after = lines.slice(position).join("");
  return withLineEnd(lines.slice(0, position).join(""), eol) + entry + (after.startsWith("#") ? eol : "") + after;
}

const TRUNCATION_NOTICE = "[The rest is left out. search_memory finds every note.]\n";

/** Truncates the index but keeps the top of each section, where new notes go, so that no type crowds out another. */
export function fitIndex(index: string, maxBytes: number): string {
  if (Buffer.byteLength(index) <= maxBytes) return index;
  let depth = 0;
  const lines = linesOf(index.replace(TRUNCATION_NOTICE, "")).map((text) => {
    depth = text.startsWith("#") ? 0 : depth + 1;
    return { text, depth, kept: false };
  });
  let room = maxBytes - TRUNCATION_NOTICE.length - 1;
  for (const line of lines.toSorted((a, b) => a.depth - b.depth)) {
    const bytes = Buffer.byteLength(line.text);
    // Skip an overlong line, but keep those after it.
    if (bytes > maxBytes / 2) continue;
    room -= bytes;
    if (room < 0) break;
    line.kept = true;
  }
  const text = lines.flatMap(({ text, kept }) => (kept ? text : [])).join("");
  return `${text.trimEnd()}\n${TRUNCATION_NOTICE}`;
}
