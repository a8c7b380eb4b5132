/**
 * SQLite finds words by the gaps between them. In these scripts there are none (in Korean, none before a particle),
 * so each character is stored as a word of its own, and a query asks for characters in a row. Emoji go the same way.
 */
const UNSPACED = String.raw`(?=[\p{L}\p{N}\p{So}])[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{So}]`;
const CHARACTER = new RegExp(String.raw`${UNSPACED}\p{M}*`, "gu");
const WORD = new RegExp(String.raw`(?:${UNSPACED}\p{M}*)+|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+`, "gu");

/** A control character, which `normalized` leaves in no text, so a snippet can drop it again. */
const GAP = "\u001F";

const PASSAGE_CHARS = 8000;
const QUERY_CHARS = 4000;
const QUERY_TERMS = 64;

/** Nearly every text holds them, so they would make every text a hit. */
const STOP_WORDS = new Set(
  `a about an and are as at be by did do does for from had has have how i in is it me my of on or s t that the their
  this to was we were what when where which who why with you your`.split(/\s+/),
);

/** Full-width letters, ligatures and decomposed accents become what people type; soft hyphens and joiners go. */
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

/** Long texts are ranked by their best part. A cut falls between words wherever there is a gap or a stop near it. */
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
  const telling = words.filter((word) => !STOP_WORDS.has(word.toLowerCase()));
  const terms = [...new Set((telling.length > 0 ? telling : words).flatMap(termsOf))].slice(0, QUERY_TERMS);
  return terms.length > 0 ? terms.map((term) => `"${term}"`).join(" OR ") : undefined;
}

/** Unspaced text may be one word or a sentence: it is sought whole, which ranks first, and as each pair of characters. */
function termsOf(word: string): string[] {
  const characters = word.match(CHARACTER);
  if (!characters) return [word];
  const pairs = characters.slice(1).map((second, position) => `${characters[position]} ${second}`);
  return [characters.slice(0, QUERY_TERMS).join(" "), ...pairs];
}
