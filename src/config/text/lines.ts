/** Removes a byte order mark, and normalizes line endings to `\n`. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

export function lineEndingOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Adds `eol` if the last line has no ending. */
export const withLineEnd = (text: string, eol: string): string =>
  text === "" || /[\r\n]$/.test(text) ? text : text + eol;
