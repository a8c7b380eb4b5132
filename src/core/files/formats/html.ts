import { htmlToMarkdown, type Plugin } from "@mdream/js/core";

/** Characters of Markdown, roughly. Indenting a line and starting an element count too. */
const MAX_WORK = 6_000_000;
const WORK_PER_ELEMENT = 10;
/** The converter builds a text a character at a time, which takes some 30 bytes for each until the text ends. */
const STRETCH_CHARS = 65_536;
const STRETCH = new RegExp(`.{1,${STRETCH_CHARS}}`, "gs");
const INDENTING = ["blockquote", "li"];

export interface Converted {
  markdown: string;
  /** The HTML was too large or too complex, and only its start is here. */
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
  const markdown = htmlToMarkdown(html.replace(STRETCH, withBreak), { origin, plugins: [meter] });
  return { markdown, isCut: work > MAX_WORK };
}

/** Ends a long text with a tag that shows as nothing. */
function withBreak(stretch: string): string {
  if (stretch.length < STRETCH_CHARS || /<[a-z]/i.test(stretch)) return stretch;
  const middle = stretch.length / 2;
  const at = Math.max(middle, stretch.indexOf(" ", middle));
  return `${stretch.slice(0, at)}<wbr>${stretch.slice(at)}`;
}
