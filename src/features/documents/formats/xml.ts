import { unzipSync } from "fflate";
import { Parser } from "htmlparser2";
import { LIMITS, MIB } from "../../../contract/limits.ts";
import { tooLarge } from "../passage.ts";

const MAX_DEPTH = 256;

export interface Element {
  /** With its prefix, as in `w:p`. */
  name: string;
  attributes: Record<string, string>;
  /** Its opening tag, as it is written. */
  tag: string;
}

/** `parents` has the outermost element first. */
interface Visitor {
  open?(element: Element, parents: readonly Element[]): void;
  text?(text: string, parents: readonly Element[]): void;
  /** `end` is the position after its closing tag. */
  close?(element: Element, parents: readonly Element[], end: number): void;
}

/** Reads XML without building its tree, which would take some 50 times the memory. */
export function walkXml(xml: string, visitor: Visitor): void {
  const parents: Element[] = [];
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        if (parents.length === MAX_DEPTH) throw tooLarge(`The file's XML is nested more than ${MAX_DEPTH} deep`);
        const element = { name, attributes, tag: xml.slice(parser.startIndex, parser.endIndex + 1) };
        visitor.open?.(element, parents);
        parents.push(element);
      },
      ontext: (text) => visitor.text?.(text, parents),
      onclosetag() {
        const element = parents.pop();
        if (element) visitor.close?.(element, parents, parser.endIndex + 1);
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
}

/** The XML parts of an Office file. Images are not unzipped, and no part is unzipped past its declared size. */
export function officeParts(bytes: Uint8Array): Record<string, Uint8Array> {
  let total = 0;
  return unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      total += Math.max(size, originalSize);
      if (total <= LIMITS.documentUnzippedBytes) return true;
      throw tooLarge(`Unzipped, and without its pictures, the file is over ${LIMITS.documentUnzippedBytes / MIB} MiB`);
    },
  });
}
