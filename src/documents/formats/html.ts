import { htmlToMarkdown } from "@mdream/js/core";
import type { Passage } from "../passage.ts";
import { readMarkdown } from "./markdown.ts";

/** A picture that is embedded or left out has no address worth keeping, only its description. */
const EMBEDDED_PICTURE = /!\[([^\]\n]{0,1000})\]\((?:data:[^)]*)?\)/g;

export const readHtml = (html: string, origin?: string): Passage[] =>
  readMarkdown(htmlToMarkdown(html, { origin }).replace(EMBEDDED_PICTURE, "$1"));
