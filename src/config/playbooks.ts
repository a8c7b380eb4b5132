import type { Skill } from "./agent-spec.ts";
import { section } from "./prompt.ts";
import { readFrontMatter } from "./text/front-matter.ts";

/** Playbooks add to the cost of every model call of the run. */
const MAX_PLAYBOOKS = 5;
export const MAX_PLAYBOOK_CHARS = 16_000;
const MAX_SEARCHED_CHARS = 50_000;

/** A character that continues a word. Scripts that are written without spaces have none, so there any match counts. */
const IN_WORD = String.raw`(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}])[\p{L}\p{N}\p{M}_]`;
const STARTS_IN_WORD = new RegExp(`^${IN_WORD}`, "u");
const ENDS_IN_WORD = new RegExp(`${IN_WORD}$`, "u");

const folded = (text: string) => text.normalize("NFKC").toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ");

function hasPhrase(text: string, phrase: string): boolean {
  const splitsWord = (at: number) =>
    ENDS_IN_WORD.test(text.slice(Math.max(0, at - 2), at)) && STARTS_IN_WORD.test(text.slice(at, at + 2));
  for (let at = text.indexOf(phrase); at !== -1; at = text.indexOf(phrase, at + 1)) {
    if (!splitsWord(at) && !splitsWord(at + phrase.length)) return true;
  }
  return false;
}

/** The skills that have a trigger that occurs in the input as whole words. */
export function playbooksFor(skills: Skill[], input: string): Skill[] {
  const playbooks = skills.filter(({ triggers }) => triggers.length > 0);
  if (playbooks.length === 0) return [];
  const text = folded(input.slice(0, MAX_SEARCHED_CHARS));
  return playbooks
    .filter(({ triggers }) => triggers.some((trigger) => hasPhrase(text, folded(trigger))))
    .slice(0, MAX_PLAYBOOKS);
}

export function playbookSection({ name, path }: Skill, file: string): string {
  const body = readFrontMatter(file).body.trim();
  const rest = body.length > MAX_PLAYBOOK_CHARS ? `\n[The rest is left out. Read it in ${path}.]` : "";
  return section(`Playbook: ${name}`, body.slice(0, MAX_PLAYBOOK_CHARS).toWellFormed() + rest);
}
