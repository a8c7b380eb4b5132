import { scanLines } from "../../../config/text/markdown.ts";
import { type Passage, tooLarge } from "../passage.ts";

const MAX_HEADING_CHARS = 120;
const MAX_SECTIONS = 100_000;

/** `text` has `\n` between its lines. */
export function readMarkdown(text: string): Passage[] {
  const passages: Passage[] = [];
  let start = 0;
  let place: Passage["place"];
  for (const line of scanLines(text)) {
    if (line.kind !== "heading") continue;
    if (passages.length === MAX_SECTIONS) throw tooLarge(`The document has more than ${MAX_SECTIONS} sections`);
    passages.push({ text: text.slice(start, line.offset), place });
    start = line.offset;
    place = { unit: "section", at: line.title.slice(0, MAX_HEADING_CHARS) };
  }
  return [...passages, { text: text.slice(start), place }];
}
