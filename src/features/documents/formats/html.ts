import { convertHtml } from "../../../core/files/formats/html.ts";
import { type Passage, tooMuchText } from "../passage.ts";
import { readMarkdown } from "./markdown.ts";

/** A picture that is embedded or left out has no address worth keeping, only its description. */
const EMBEDDED_PICTURE = /!\[([^[\]\n]{0,1000})\]\((?:data:[^()]*)?\)/g;

export function readHtml(html: string, origin?: string): Passage[] {
  const { markdown, isCut } = convertHtml(html, origin);
  if (isCut) throw tooMuchText();
  return readMarkdown(markdown.replace(EMBEDDED_PICTURE, "$1"));
}
