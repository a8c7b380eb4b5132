import { fileNameOf, type NoteType } from "./note.ts";
import { oneLine } from "./text/lines.ts";

export const INDEX_PATH = "memory/INDEX.md";

/** What the index says of a note. */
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

export function indexHeading(type: string): string {
  return Object.entries(HEADINGS).find(([known]) => known === type)?.[1] ?? HEADINGS.reference;
}

export function indexLine({ path, name, description }: ListedNote): string {
  const label = oneLine(name).replace(/[\\[\]<`]/g, "\\$&");
  const summary = oneLine(description).replaceAll("<", "\\<");
  return `- [${label}](${linkTo(path)})${summary && ` — ${summary}`}`;
}

/** A note's file name, with only those characters escaped that would end a link. */
export function linkTo(path: string): string {
  return fileNameOf(path).replace(/[ ()<>#%]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The index of a vault that has none. */
export function generateIndex(notes: readonly ListedNote[]): string {
  const byPath = notes.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const sections = Object.values(HEADINGS).flatMap((heading) => {
    const lines = byPath.filter(({ type }) => indexHeading(type) === heading).map(indexLine);
    return lines.length > 0 ? [`## ${heading}\n\n${lines.join("\n")}\n`] : [];
  });
  return ["# Memory Index\n", ...sections].join("\n");
}
