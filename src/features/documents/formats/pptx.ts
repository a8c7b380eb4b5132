import { posix } from "node:path";
import { strFromU8 } from "fflate";
import { LIMITS } from "../../../contract/limits.ts";
import { type Passage, tooMuchText } from "../passage.ts";
import { officeParts, walkXml } from "./xml.ts";

const PRESENTATION = "ppt/presentation.xml";

/** Slides in the order that they are shown, which is not that of their file names, each with its speaker's notes. */
export function readPptx(bytes: Uint8Array): Passage[] {
  const parts = officeParts(bytes);

  function xmlOf(path: string): string {
    const part = parts[path];
    if (!part) throw new Error(`It has no ${path}`);
    return strFromU8(part);
  }
  function linksOf(path: string) {
    const folder = posix.dirname(path);
    const rels = `${folder}/_rels/${posix.basename(path)}.rels`;
    return (parts[rels] ? attributesOf("Relationship", xmlOf(rels)) : []).map(({ Id, Type = "", Target = "" }) => ({
      id: Id,
      isNotes: Type.endsWith("/notesSlide"),
      path: posix.resolve("/", folder, Target).slice(1),
    }));
  }

  // A part is read once, however often the file refers to it.
  const read = new Set<string>();
  function slideText(path: string): string {
    if (read.has(path)) return "";
    read.add(path);
    const notes = linksOf(path).find((link) => link.isNotes && !read.has(link.path));
    if (notes) read.add(notes.path);
    const notesText = notes && textIn(xmlOf(notes.path));
    return textIn(xmlOf(path)) + (notesText ? `\n\nSpeaker's notes: ${notesText}` : "");
  }

  const slides = attributesOf("p:sldId", xmlOf(PRESENTATION));
  if (slides.length > LIMITS.documentChunks) throw tooMuchText();
  const paths = new Map(linksOf(PRESENTATION).map(({ id, path }) => [id, path]));
  return slides.map((slide, index) => ({
    text: slideText(paths.get(slide["r:id"]) ?? `part for slide ${index + 1}`),
    place: { unit: "slide", at: index + 1 },
  }));
}

function attributesOf(wanted: string, xml: string): Record<string, string>[] {
  const found: Record<string, string>[] = [];
  walkXml(xml, {
    open({ name, attributes }) {
      if (name === wanted && Object.keys(attributes).length > 0) found.push(attributes);
    },
  });
  return found;
}

/** Reads only text runs and line breaks. Fields are skipped, since they hold the slide number or the date. */
function textIn(xml: string): string {
  const lines: string[] = [];
  let pieces: string[] = [];
  walkXml(xml, {
    text(text, parents) {
      if (parents.at(-1)?.name === "a:t" && parents.at(-2)?.name === "a:r") pieces.push(text);
    },
    close({ name }) {
      if (name === "a:br") pieces.push("\n");
      if (name !== "a:p") return;
      const line = pieces.join("");
      if (line.trim() !== "") lines.push(line);
      pieces = [];
    },
  });
  return lines.join("\n");
}
