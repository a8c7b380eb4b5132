import { htmlToMarkdown, type Plugin } from "@mdream/js/core";

/** Roughly the characters of Markdown produced. Indenting a line and starting an element also count. */
const MAX_WORK = 6_000_000;
const WORK_PER_ELEMENT = 10;
/** The converter builds a text node one character at a time, using about 30 bytes per character until the node ends. */
const CHUNK_CHARS = 65_536;
const CHUNK = new RegExp(`.{1,${CHUNK_CHARS}}`, "gs");
const INDENTING = ["blockquote", "li"];

export interface Converted {
  markdown: string;
  /** The HTML was too large or too complex, so only its beginning was converted. */
  isCut: boolean;
}

/** HTML as Markdown, in bounded time and memory. Links are resolved against `origin`. */
export function convertHtml(html: string, origin?: string): Converted {
  let work = 0;
  let indents = 0;
  const meter: Plugin = {
    beforeNodeProcess: () => ({ skip: work > MAX_WORK }),
    onNodeEnter({ name, attributes }) {
      if (INDENTING.includes(name)) indents++;
      // A relative address is written with the origin before it.
      work += WORK_PER_ELEMENT + indents + ((attributes.href ?? attributes.src) ? (origin?.length ?? 0) / 2 : 0);
    },
    onNodeExit({ name }) {
      if (INDENTING.includes(name)) indents--;
    },
    processTextNode({ value, parent }) {
      if (parent?.name === "script" || parent?.name === "style") return undefined;
      // Each level of quotation copies the text inside it once more.
      work += value.length + (indents && indents * (value.split("\n").length + value.length / 64));
      return work > MAX_WORK ? { content: "", skip: true } : undefined;
    },
  };
  const markdown = htmlToMarkdown(html.replace(CHUNK, withBreak), { origin, plugins: [meter] });
  return { markdown, isCut: work > MAX_WORK };
}

/** Splits a long text node with an invisible tag. */
function withBreak(chunk: string): string {
  if (chunk.length < CHUNK_CHARS || /<[a-z]/i.test(chunk)) return chunk;
  const middle = chunk.length / 2;
  const at = Math.max(middle, chunk.indexOf(" ", middle));
  return `${chunk.slice(0, at)}<wbr>${chunk.slice(at)}`;
}
