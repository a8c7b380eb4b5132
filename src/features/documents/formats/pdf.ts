import { LIMITS } from "../../../contract/limits.ts";
import { loadPdf } from "../../../core/index.ts";
import { type Passage, tooMuchText } from "../passage.ts";

export const readPdf = async (bytes: Uint8Array): Promise<Passage[]> =>
  (await loadPdf()).withPdf(bytes, { stopAtErrors: true }, async (pdf) => {
    if (pdf.pages > LIMITS.documentChunks) throw tooMuchText();
    const pages: Passage[] = [];
    let size = 0;
    for (let at = 1; at <= pdf.pages; at++) {
      const text = await pdf.textOf(at);
      size += text.length;
      if (size > LIMITS.documentTextBytes) throw tooMuchText();
      pages.push({ text, place: { unit: "page", at } });
    }
    return pages;
  });
