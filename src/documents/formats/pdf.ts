import { getDocumentProxy } from "unpdf";
import { LIMITS } from "../../contract/limits.ts";
import { type Passage, tooMuchText } from "../passage.ts";

export async function readPdf(bytes: Uint8Array): Promise<Passage[]> {
  // A copy, since PDF.js takes over the buffer that it is given.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, stopAtErrors: true });
  try {
    if (pdf.numPages > LIMITS.documentChunks) throw tooMuchText();
    const pages: Passage[] = [];
    let size = 0;
    for (let at = 1; at <= pdf.numPages; at++) {
      const { items } = await (await pdf.getPage(at)).getTextContent();
      const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
      size += text.length;
      if (size > LIMITS.documentTextBytes) throw tooMuchText();
      pages.push({ text, place: { unit: "page", at } });
    }
    return pages;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
