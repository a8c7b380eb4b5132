import { getDocumentProxy } from "unpdf";
import { withPdfMeter } from "./pdf-meter.ts";

type Document = Awaited<ReturnType<typeof getDocumentProxy>>;

export interface Pdf {
  pages: number;
  /** Pages count from 1. */
  textOf(page: number): Promise<string>;
}

/** Opens a PDF for as long as `read` takes. Throws `too_large` for one that would take too much time or memory. */
export function withPdf<Result>(
  bytes: Uint8Array,
  { stopAtErrors }: { stopAtErrors: boolean },
  read: (pdf: Pdf) => Promise<Result>,
): Promise<Result> {
  return withPdfMeter(bytes.length, async () => {
    // A copy, since PDF.js takes over the buffer that it is given.
    const document = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, stopAtErrors });
    try {
      return await read({ pages: document.numPages, textOf: (page) => textOf(document, page) });
    } finally {
      await document.loadingTask.destroy();
    }
  });
}

/** Reads the text as a stream, since each piece comes in a much larger object. */
async function textOf(document: Document, page: number): Promise<string> {
  const pieces: string[] = [];
  const content: ReadableStream<{ items: { str?: string; hasEOL?: boolean }[] }> = (
    await document.getPage(page)
  ).streamTextContent();
  for await (const { items } of content)
    pieces.push(items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join(""));
  return pieces.join("");
}
