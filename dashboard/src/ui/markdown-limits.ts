const MAX_CHARACTERS = 50_000;
/** Parsing a paragraph takes time in the square of its marks: 20,000 characters of `a_*` would freeze the tab. */
const MAX_MARKS = 1000;
const MARK = /[*_~`[\]<]/g;
const DEEPLY_NESTED = /^(?:[ \t]*(?:>|(?:[*+-]|\d+[.)])[ \t])){30}/m;

/** Whether a text is quick to parse. Any other is shown as it is. */
export function isTame(text: string): boolean {
  if (text.length > MAX_CHARACTERS || DEEPLY_NESTED.test(text)) return false;
  const marks = text.split(/\n[ \t\r]*\n/).map((paragraph) => paragraph.match(MARK)?.length ?? 0);
  return marks.reduce((work, count) => work + count ** 2, 0) <= MAX_MARKS ** 2;
}
