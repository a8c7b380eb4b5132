import { sha256 } from "../../storage/ids.ts";

// A document's URL is stored in each chunk, and so reaches prompts. Its query may hold a key under any name.

/** Parameters that only say which page is meant. A long value is more likely to be a key. */
const NAMING = /^(id|p|page|page_?id|article|doc|title|v|version|lang|hl|format)$/i;
const MAX_VALUE_CHARS = 15;

const isNaming = ([name, value]: [string, string]) => NAMING.test(name) && value.length <= MAX_VALUE_CHARS;

/** The URL without what may be a signature, a token or a session. */
export function citable({ origin, pathname, searchParams }: URL): string {
  const query = new URLSearchParams([...searchParams].filter(isNaming)).toString();
  return origin + pathname.replace(/;[^/]*/g, "") + (query && `?${query}`);
}

/** Tells apart the URLs that `citable` makes the same. Empty if it leaves nothing out. */
export function queryTag({ pathname, search, searchParams }: URL): string {
  const isWhole = !pathname.includes(";") && [...searchParams].every(isNaming);
  return isWhole ? "" : `#${sha256(pathname + search).slice(0, 8)}`;
}
