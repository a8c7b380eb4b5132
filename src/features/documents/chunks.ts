import { editFrontMatter } from "../../config/text/front-matter.ts";
import type { Passage } from "./passage.ts";

/** About a page, so a search hit is quick to read and its citation is exact. */
export const CHUNK_CHARS = 4000;

/** Where to cut a long passage, the best first. */
const BREAKS = ["\n\n", "\n", ". ", "。", " "];

/** Pages and slides stay apart. Short sections and cues are joined, under the place where they start. */
export function toChunks(passages: Passage[]): Passage[] {
  const chunks: Passage[] = [];
  for (const { text: passageText, place } of passages) {
    for (const text of split(passageText.replaceAll("\0", "").toWellFormed())) {
      const last = chunks.at(-1);
      const separator = place?.unit === "time" ? "\n" : "\n\n";
      // A section after a long enough chunk starts a new one, so that it is cited by its own heading.
      const joins =
        last && (place?.unit === "time" || (place?.unit === "section" && last.text.length < CHUNK_CHARS / 4));
      if (joins && last.text.length + separator.length + text.length <= CHUNK_CHARS) {
        last.text += separator + text;
        last.place ??= place;
      } else chunks.push({ text, place });
    }
  }
  return chunks;
}

function* split(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const window = text.slice(start, start + CHUNK_CHARS);
    const length = start + window.length === text.length ? window.length : breakPosition(window);
    const piece = window.slice(0, length).replace(/^\n+/, "").trimEnd();
    if (piece !== "") yield piece;
    start += length;
  }
}

function breakPosition(window: string): number {
  const cut = BREAKS.map((gap) => window.lastIndexOf(gap) + gap.length).find((end) => end > CHUNK_CHARS / 2);
  return cut ?? (window.isWellFormed() ? window.length : window.length - 1);
}

/** The citation is in the body too, so that it goes wherever the text is quoted. */
export function chunkFile(source: string, { text, place }: Passage): string {
  const where = place
    ? `, ${place.unit === "time" ? "from" : place.unit} ${place.unit === "section" ? `"${place.at}"` : place.at}`
    : "";
  const fields = { source, ...(place && { [place.unit]: place.at }) };
  return `${editFrontMatter("", fields, `[Source: ${source}${where}]`)}\n${text}\n`.toWellFormed();
}

export const citationIn = (chunk: string): string | undefined => /^\[Source: (.*)\]\r?$/m.exec(chunk)?.[1];
