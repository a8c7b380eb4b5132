import { loadHtml } from "../../../core/index.ts";
import { type Passage, tooMuchText } from "../passage.ts";
import { readMarkdown } from "./markdown.ts";

/** An image that is embedded or omitted has no useful URL, so only its description is kept. */
const EMBEDDED_PICTURE = /!\[([^[\]\n]{0,1000})\]\((?:data:[^()]*)?\)/g;

export async function readHtml(html: string, origin?: string): Promise<Passage[]> {
  const { convertHtml } = await loadHtml();
  const { markdown, isCut } = convertHtml(html, origin);
  if (isCut) throw tooMuchText();
  return readMarkdown(markdown.replace(EMBEDDED_PICTURE, "$1"));
}
