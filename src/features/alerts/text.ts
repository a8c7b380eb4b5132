/** At most `chars` UTF-16 units, and never half a character. */
export function startOf(text: string, chars: number): string {
  return text.length <= chars ? text : text.slice(0, chars).replace(/[\uD800-\uDBFF]$/, "");
}

export const truncate = (text: string, chars: number): string =>
  text.length <= chars ? text : `${startOf(text, chars - 1)}…`;

/** Splits a text into pieces of at most `chars`, at a line break or else a space in a piece's second half. */
export function split(text: string, chars: number): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > chars) {
    const window = startOf(rest, chars);
    const end = ["\n", " "].map((gap) => window.lastIndexOf(gap) + 1).find((at) => at > chars / 2) ?? window.length;
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...pieces, rest];
}
