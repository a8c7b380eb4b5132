import { outlineOf } from "../../spec/text/markdown.ts";
import type { Passage } from "../passage.ts";

const MAX_HEADING_CHARS = 120;

export function readMarkdown(text: string): Passage[] {
  const lines = text.split("\n");
  const { headings } = outlineOf(text);
  const between = (from: number, until = lines.length + 1) => lines.slice(from - 1, until - 1).join("\n");
  return [
    { text: between(1, headings[0]?.line) },
    ...headings.map(
      (heading, index): Passage => ({
        text: between(heading.line, headings[index + 1]?.line),
        place: { unit: "section", at: heading.text.slice(0, MAX_HEADING_CHARS) },
      }),
    ),
  ];
}
