import { plainText } from "./lines.ts";

export interface Line {
  text: string;
  /** Counted from 1. */
  line: number;
}

export interface Heading extends Line {
  level: number;
  /** Where what follows it starts, in `prose` and in `headings`. */
  below: { prose: number; headings: number };
}

export interface Fence {
  /** The backticks or tildes that opened it, with any indentation. */
  opener: string;
  /** In lower case. */
  tag: string;
  /** Of the opener. */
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

export function outlineOf(markdown: string): Outline {
  const outline: Outline = { prose: [], headings: [], fences: [] };
  let open: Fence | undefined;
  for (const [index, text] of plainText(markdown).split("\n").entries()) {
    const line = index + 1;
    if (open) {
      open.closed = /^(`+|~+)$/.test(text.trim()) && text.trim().startsWith(open.opener.trim());
      if (open.closed) open = undefined;
      else open.lines.push(text);
      continue;
    }
    const [, opener, info = ""] = /^(\s*(?:`{3,}(?!`)|~{3,}(?!~)))([^`]*)$/.exec(text) ?? [];
    if (opener !== undefined) {
      open = { opener, tag: info.trim().split(/\s/)[0]?.toLowerCase() ?? "", line, lines: [], closed: false };
      outline.fences.push(open);
      continue;
    }
    outline.prose.push({ text, line });
    const [, hashes, title = ""] = /^ {0,3}(#{1,6})(?!#)(.*)$/.exec(text) ?? [];
    if (hashes === undefined) continue;
    const below = { prose: outline.prose.length, headings: outline.headings.length + 1 };
    outline.headings.push({ text: undecorated(title), line, level: hashes.length, below });
  }
  return outline;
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
export function bulletOf(text: string): string | undefined {
  return /^\s*(?:[-*+•]|\d+[.)])\s+(\S.*)$/.exec(text)?.[1];
}

/** Without backticks and bold. */
export function undecorated(text: string): string {
  return text.replace(/`|\*\*/g, "").trim();
}

/** Whether a line says in words that there is nothing to list. */
export function saysNone(text: string): boolean {
  return /^[(_*]{0,3}(none|nobody|nothing|no|n\/a|tbd|[-–—]{1,3})\.?_{0,2}(?![\w/.-])/i.test(undecorated(text));
}
