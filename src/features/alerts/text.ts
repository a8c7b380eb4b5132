/** At most `chars` UTF-16 units, and never half a character. */
export function startOf(text: string, chars: number): string {
  return text.length <= chars ? text : text.slice(0, chars).replace(/[\uD800-\uDBFF]$/, "");
}

export const shortened = (text: string, chars: number): string =>
  text.length <= chars ? text : `${startOf(text, chars - 1)}…`;

/** Pieces of at most `chars` that join to the text. Each ends with a line, or else a word, if that fills half of it. */
export function split(text: string, chars: number): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > chars) {
    const most = startOf(rest, chars);
    const end = ["\n", " "].map((gap) => most.lastIndexOf(gap) + 1).find((at) => at > chars / 2) ?? most.length;
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return [...pieces, rest];
}
