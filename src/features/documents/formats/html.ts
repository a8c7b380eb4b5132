import { loadHtml } from "../../../core/index.ts";
import { type Passage, tooMuchText } from "../passage.ts";
import { readMarkdown } from "./markdown.ts";

/** A picture that is embedded or left out has no address worth keeping, only its description. */
const EMBEDDED_PICTURE = /!\[([^[\]\n]{0,1000})\]\((?:data:[^()]*)?\)/g;

export async function readHtml(html: string, origin?: string): Promise<Passage[]> {
  const { convertHtml } = await loadHtml();
  const { markdown, isCut } = convertHtml(html, origin);
  if (isCut) throw tooMuchText();
  return readMarkdown(markdown.replace(EMBEDDED_PICTURE, "$1"));
}
