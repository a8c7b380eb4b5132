/**
 * SQLite splits words at spaces. These scripts have none (Korean has none before a particle), so each character is
 * indexed as a word, and a query searches for consecutive characters. Emoji are treated the same way.
 */
const UNSPACED = String.raw`(?=[\p{L}\p{N}\p{So}])[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{So}]`;
const CHARACTER = new RegExp(String.raw`${UNSPACED}\p{M}*`, "gu");
const WORD = new RegExp(String.raw`(?:${UNSPACED}\p{M}*)+|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+`, "gu");

/** A control character. `normalized` removes these from all text, so a snippet can safely strip it. */
const GAP = "\u001F";

const PASSAGE_CHARS = 8000;
const QUERY_CHARS = 4000;
const QUERY_TERMS = 64;

/** Nearly every text contains these, so they would match everything. */
const STOP_WORDS = new Set(
  `a about an and are as at be by did do does for from had has have how i in is it me my of on or s t that the their
  this to was we were what when where which who why with you your`.split(/\s+/),
);

/** Normalizes full-width letters, ligatures and decomposed accents, and removes soft hyphens and joiners. */
function normalized(text: string): string {
  return text
    .toWellFormed()
    .normalize("NFKC")
    .replace(/[\p{Cf}\p{Variation_Selector}]/gu, "")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim();
}

export const toIndexed = (text: string): string => normalized(text).replace(CHARACTER, `${GAP}$&${GAP}`);

export const fromIndexed = (text: string): string => text.replaceAll(GAP, "");

/** A long text is ranked by its best passage. It is split at a space or a full stop where there is one nearby. */
export function toPassages(text: string): string[] {
  const passage = new RegExp(
    `.{1,${PASSAGE_CHARS}}$|.{${PASSAGE_CHARS / 2},${PASSAGE_CHARS}}[ 。]|.{${PASSAGE_CHARS}}`,
    "gsu",
  );
  return (normalized(text).match(passage) ?? [""]).map(toIndexed);
}

/** An FTS5 query for any of the words. Each is quoted and holds no quote, so nothing in it is syntax. */
export function toMatch(query: string): string | undefined {
  const words = normalized(query.slice(0, QUERY_CHARS)).match(WORD) ?? [];
  const significant = words.filter((word) => !STOP_WORDS.has(word.toLowerCase()));
  const terms = [...new Set((significant.length > 0 ? significant : words).flatMap(termsOf))].slice(0, QUERY_TERMS);
  return terms.length > 0 ? terms.map((term) => `"${term}"`).join(" OR ") : undefined;
}

/** Unspaced text may be a word or a sentence, so this searches for all of it (ranked first) and for each pair. */
function termsOf(word: string): string[] {
  const characters = word.match(CHARACTER);
  if (!characters) return [word];
  const pairs = characters.slice(1).map((second, position) => `${characters[position]} ${second}`);
  return [characters.slice(0, QUERY_TERMS).join(" "), ...pairs];
}
