import { setTimeout } from "node:timers/promises";
import { strFromU8, strToU8, zipSync } from "fflate";
import mammoth from "mammoth";
import { LIMITS } from "../../../contract/limits.ts";
import { type Passage, tooLarge, tooMuchText } from "../passage.ts";
import { readHtml } from "./html.ts";
import { type Element, officeParts, walkXml } from "./xml.ts";

const MAIN_PART = /^word\/document\d*\.xml$/;
const OTHER_PART = /^\[Content_Types\]\.xml$|\.rels$|^word\/(styles|numbering|footnotes|endnotes)\d*\.xml$/;
/** The converter takes some 500 bytes for each tag, attribute and entity, so it is given a long text in pieces. */
const PIECE_NODES = 40_000;
const MAX_NODES_PER_PIECE = 200_000;
const MAX_NODES = 1_500_000;
/** The text can be cut between the blocks inside these. */
const CONTAINERS = ["w:document", "w:body", "w:sdt", "w:sdtContent", "w:tbl"];
const BLOCKS = ["w:p", "w:tr"];

/** A Word file has no pages until it is laid out, so its passages are its sections. */
export async function readDocx(bytes: Uint8Array): Promise<Passage[]> {
  const parts = officeParts(bytes);
  const main = Object.keys(parts).find((path) => MAIN_PART.test(path));
  if (main === undefined) throw new Error("It has no word/document.xml");
  const xml = strFromU8(parts[main] ?? new Uint8Array());
  const others = Object.entries(parts).filter(([path]) => OTHER_PART.test(path));
  const sharedNodes = others.reduce((sum, [, part]) => sum + nodesIn(strFromU8(part)), 0);
  if (nodesIn(xml) > MAX_NODES) throw tooLarge(`The text has more than ${MAX_NODES} XML nodes`);

  const passages: Passage[] = [];
  let size = 0;
  for (const piece of piecesOf(xml)) {
    if (sharedNodes + nodesIn(piece) > MAX_NODES_PER_PIECE)
      throw tooLarge(
        `A paragraph or row has more than ${MAX_NODES_PER_PIECE} XML nodes, with the file's notes and styles`,
      );
    // Yields, since other requests share this isolate.
    await setTimeout(0);
    for (const passage of await readHtml(await toHtml({ ...Object.fromEntries(others), [main]: strToU8(piece) }))) {
      size += passage.text.length;
      if (size > LIMITS.documentTextBytes) throw tooMuchText();
      // What comes before a piece's first heading continues the section before it.
      passages.push({ ...passage, place: passage.place ?? passages.at(-1)?.place });
    }
  }
  return passages;
}

async function toHtml(parts: Record<string, Uint8Array>): Promise<string> {
  // Zipped again without compression, so that the converter inflates nothing whose size we have not checked.
  const arrayBuffer = new Uint8Array(zipSync(parts, { level: 0 })).buffer;
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  return (await mammoth.convertToHtml({ arrayBuffer }, { convertImage })).value;
}

/** Splits the XML into well-formed documents, each with a part of the text. */
function* piecesOf(xml: string): Generator<string> {
  let from: Cut = { at: 0, inside: [] };
  for (const cut of [...cutsIn(xml), { at: xml.length, inside: [] }]) {
    const closing = cut.inside.map(({ name }) => `</${name}>`).reverse();
    yield [...from.inside.map(({ tag }) => tag), xml.slice(from.at, cut.at), ...closing].join("");
    from = cut;
  }
}

interface Cut {
  at: number;
  inside: Element[];
}

function cutsIn(xml: string): Cut[] {
  const cuts: Cut[] = [];
  const notes = new Set<string>();
  let [nodes, countedTo] = [0, 0];
  walkXml(xml, {
    open({ name, attributes }) {
      if (!/(foot|end)noteReference$/.test(name)) return;
      // The converter would write the note out again each time.
      const note = `${name} ${attributes["w:id"]}`;
      if (notes.has(note)) throw new Error("It refers to one note twice");
      notes.add(note);
    },
    close({ name }, parents, end) {
      if (!BLOCKS.includes(name) || !parents.every((parent) => CONTAINERS.includes(parent.name))) return;
      nodes += nodesIn(xml.slice(countedTo, end));
      countedTo = end;
      if (nodes < PIECE_NODES) return;
      cuts.push({ at: end, inside: [...parents] });
      nodes = 0;
    },
  });
  return cuts;
}

function nodesIn(xml: string): number {
  const nodeStart = /[<=&]/g;
  let nodes = 0;
  while (nodeStart.test(xml)) nodes++;
  return nodes;
}
