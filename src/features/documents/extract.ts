import { normalizeText } from "../../config/text/lines.ts";
import type { DocumentFormat } from "../../contract/documents.ts";
import { HoldfastError, isHoldfastError, messageOf } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import { readMarkdown } from "./formats/markdown.ts";
import { type Passage, tooMuchText } from "./passage.ts";

/** A file as it was uploaded or fetched. */
export interface SourceFile {
  /** Its name or URL. */
  source: string;
  bytes: Uint8Array;
  format: DocumentFormat;
  charset?: string;
  url?: string;
}

function textOf({ bytes, charset = "utf-8", format }: SourceFile): string {
  // No line ending or encoding shrinks to less than half.
  if ((format === "md" || format === "txt") && bytes.length > 2 * LIMITS.documentTextBytes) throw tooMuchText();
  const text = new TextDecoder(charset, { fatal: true, ignoreBOM: false }).decode(bytes);
  if (text.includes("\0")) throw new Error("It holds NUL characters");
  return normalizeText(text);
}

/** Each library is loaded on first use, since the Worker's start-up time is limited. */
const READERS: Record<DocumentFormat, (file: SourceFile) => Promise<Passage[]>> = {
  pdf: async ({ bytes }) => (await import("./formats/pdf.ts")).readPdf(bytes),
  docx: async ({ bytes }) => (await import("./formats/docx.ts")).readDocx(bytes),
  pptx: async ({ bytes }) => (await import("./formats/pptx.ts")).readPptx(bytes),
  html: async (file) => (await import("./formats/html.ts")).readHtml(textOf(file), file.url),
  md: async (file) => readMarkdown(textOf(file)),
  txt: async (file) => [{ text: textOf(file) }],
  srt: async (file) => (await import("./formats/subtitles.ts")).readSubtitles(textOf(file), "srt"),
  vtt: async (file) => (await import("./formats/subtitles.ts")).readSubtitles(textOf(file), "vtt"),
};

/** Throws unless the file can be read and has some text. */
export async function extract(file: SourceFile): Promise<Passage[]> {
  const { source, format } = file;
  const passages = await READERS[format](file).catch((error: unknown) => {
    if (isHoldfastError(error)) throw error;
    const remedy = ["pdf", "docx", "pptx"].includes(format)
      ? "Check that it opens and has no password"
      : "Check it, and save it as UTF-8";
    const cause = messageOf(error).slice(0, 200).replace(/\.$/, "");
    throw new HoldfastError(
      "invalid_request",
      `${source} cannot be read as ${format.toUpperCase()} (${cause}). ${remedy}.`,
    );
  });
  if (passages.some(({ text }) => text.trim() !== "")) return passages;
  const remedy = format === "pdf" ? "If it is a scan, run OCR on it first." : "Check that it is the right file.";
  throw new HoldfastError("invalid_request", `${source} has no text. ${remedy}`);
}
