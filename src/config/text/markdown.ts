import { normalizeText } from "./lines.ts";

export interface Line {
  text: string;
  /** Counted from 1. */
  line: number;
}

export interface Heading extends Line {
  level: number;
  /** The index in `prose` and in `headings` of the first item after this heading. */
  below: { prose: number; headings: number };
}

export interface Fence {
  /** The backticks or tildes that opened it, with any indentation. */
  opener: string;
  /** In lower case. */
  tag: string;
  /** The line number of the opener. */
  line: number;
  lines: string[];
  closed: boolean;
}

/** The vault format is defined line by line, so this is all that we need to know of Markdown. */
export interface Outline {
  /** The lines outside fences, headings included. */
  prose: Line[];
  headings: Heading[];
  fences: Fence[];
}

type Role =
  | { kind: "prose" | "code" | "closer" }
  | { kind: "opener"; opener: string; info: string }
  | { kind: "heading"; level: number; title: string };

/** Yields each line of a text with `\n` line endings, with its offset and its role. */
export function* scanLines(markdown: string): Generator<Line & Role & { offset: number }> {
  let fence: string | undefined;
  for (let offset = 0, line = 1; offset <= markdown.length; line++) {
    const end = markdown.indexOf("\n", offset);
    const text = markdown.slice(offset, end === -1 ? undefined : end);
    const role = roleOf(text, fence);
    if (role.kind === "opener") fence = role.opener.trim();
    if (role.kind === "closer") fence = undefined;
    yield { text, line, offset, ...role };
    offset += text.length + 1;
  }
}

function roleOf(text: string, fence: string | undefined): Role {
  if (fence !== undefined)
    return { kind: /^(`+|~+)$/.test(text.trim()) && text.trim().startsWith(fence) ? "closer" : "code" };
  const [, opener, info = ""] = /^(\s*(?:`{3,}(?!`)|~{3,}(?!~)))([^`]*)$/.exec(text) ?? [];
  if (opener !== undefined) return { kind: "opener", opener, info };
  const [, hashes, title = ""] = /^ {0,3}(#{1,6})(?!#)(.*)$/.exec(text) ?? [];
  return hashes === undefined
    ? { kind: "prose" }
    : { kind: "heading", level: hashes.length, title: stripEmphasis(title) };
}

export function outlineOf(markdown: string): Outline {
  const { prose, headings, fences }: Outline = { prose: [], headings: [], fences: [] };
  for (const scanned of scanLines(normalizeText(markdown))) {
    const { kind, text, line } = scanned;
    const open = fences.at(-1);
    if (kind === "opener") {
      const tag = scanned.info.trim().split(/\s/)[0]?.toLowerCase() ?? "";
      fences.push({ opener: scanned.opener, tag, line, lines: [], closed: false });
    } else if (open && kind === "code") open.lines.push(text);
    else if (open && kind === "closer") open.closed = true;
    else prose.push({ text, line });
    if (kind === "heading") {
      const below = { prose: prose.length, headings: headings.length + 1 };
      headings.push({ text: scanned.title, line, level: scanned.level, below });
    }
  }
  return { prose, headings, fences };
}

/** The lines below a heading, up to the next one that is no deeper or that `ends` it. */
export function linesUnder(outline: Outline, heading: Heading, ends = (_: Heading) => false): Line[] {
  const isEnd = (other?: Heading) => !other || other.level <= Math.max(heading.level, 2) || ends(other);
  let next = heading.below.headings;
  while (!isEnd(outline.headings[next])) next++;
  const end = outline.headings[next];
  return outline.prose.slice(heading.below.prose, end && end.below.prose - 1).filter(({ text }) => text.trim());
}

/** The text of a list item, or undefined for any other line. */
export function listItemText(text: string): string | undefined {
  return /^\s*(?:[-*+•]|\d+[.)])\s+(\S.*)$/.exec(text)?.[1];
}

/** Removes backticks and bold markers. */
export function stripEmphasis(text: string): string {
  return text.replace(/`|\*\*/g, "").trim();
}

/** Whether a line says in words that there is nothing to list. */
export function meansNone(text: string): boolean {
  return /^[(_*]{0,3}(none|nobody|nothing|no|n\/a|tbd|[-–—]{1,3})\.?_{0,2}(?![\w/.-])/i.test(stripEmphasis(text));
}
