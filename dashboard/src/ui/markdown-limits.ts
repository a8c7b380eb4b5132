const MAX_CHARACTERS = 50_000;
/** Parse time is quadratic in a paragraph's markup characters: 20,000 characters of `a_*` would freeze the tab. */
const MAX_DELIMITERS = 1000;
const DELIMITER = /[*_~`[\]<]/g;
const DEEPLY_NESTED = /^(?:[ \t]*(?:>|(?:[*+-]|\d+[.)])[ \t])){30}/m;

/** Text that fails this check is shown as plain text. */
export function isCheapToParse(text: string): boolean {
  if (text.length > MAX_CHARACTERS || DEEPLY_NESTED.test(text)) return false;
  const counts = text.split(/\n[ \t\r]*\n/).map((paragraph) => paragraph.match(DELIMITER)?.length ?? 0);
  return counts.reduce((work, count) => work + count ** 2, 0) <= MAX_DELIMITERS ** 2;
}
