import { posix } from "node:path";
import { strFromU8 } from "fflate";
import { DomUtils, parseDocument } from "htmlparser2";
import { LIMITS } from "../../contract/limits.ts";
import { type Passage, tooMuchText } from "../passage.ts";
import { officeParts } from "./office-parts.ts";

const PRESENTATION = "ppt/presentation.xml";

/** Slides in the order that they are shown, which is not that of their file names, each with its speaker's notes. */
export function readPptx(bytes: Uint8Array): Passage[] {
  const parts = officeParts(bytes);

  function elements(path: string, tag: string) {
    const part = parts[path];
    if (!part) throw new Error(`It has no ${path}`);
    return DomUtils.getElementsByTagName(tag, parseDocument(strFromU8(part), { xmlMode: true }));
  }
  function linksOf(path: string) {
    const folder = posix.dirname(path);
    const rels = `${folder}/_rels/${posix.basename(path)}.rels`;
    return (parts[rels] ? elements(rels, "Relationship") : []).map(({ attribs: { Id, Type = "", Target = "" } }) => ({
      id: Id,
      isNotes: Type.endsWith("/notesSlide"),
      path: posix.resolve("/", folder, Target).slice(1),
    }));
  }
  const textOf = (path: string) =>
    elements(path, "a:p")
      .map((paragraph) =>
        // Runs and line breaks, and so no fields, which hold a slide's number or the date.
        DomUtils.getElementsByTagName((tag) => tag === "a:r" || tag === "a:br", paragraph)
          .map((part) =>
            part.name === "a:br" ? "\n" : DomUtils.textContent(DomUtils.getElementsByTagName("a:t", part)),
          )
          .join(""),
      )
      .filter((line) => line.trim() !== "")
      .join("\n");

  const slides = elements(PRESENTATION, "p:sldId");
  if (slides.length > LIMITS.documentChunks) throw tooMuchText();
  const paths = new Map(linksOf(PRESENTATION).map(({ id, path }) => [id, path]));
  return slides.map(({ attribs }, index) => {
    const path = paths.get(attribs["r:id"]) ?? `part for slide ${index + 1}`;
    const notes = linksOf(path).flatMap((link) => (link.isNotes && textOf(link.path)) || []);
    const text = [textOf(path), ...notes.map((note) => `Speaker's notes: ${note}`)].join("\n\n");
    return { text, place: { unit: "slide", at: index + 1 } };
  });
}
