import { fileNameOf, parseNote } from "../../../config/note.ts";
import { isNote } from "../../../config/paths.ts";
import { editFrontMatter, readFrontMatter } from "../../../config/text/front-matter.ts";
import { oneLine } from "../../../config/text/lines.ts";
import { DAY_MS, LIMITS } from "../../../contract/limits.ts";
import { type AgentHost, type NewChange, planCapture } from "../../../core/index.ts";
import { isoTime } from "../../../storage/paging.ts";
import type { BatchResult, Item } from "../batches.ts";
import type { Answer, Suggestion } from "./question.ts";

/** A stale note stays in use this long, in which a capture can confirm it. */
const STALE_GRACE_DAYS = 30;
/** More could push front matter past the size that is parsed. The old notes keep their sources. */
const MAX_SOURCES = 40;

const VERBS = { merge: "Merge", promote: "Promote", resolve: "Resolve", stale: "Mark stale" };
const MIN_NOTES = { merge: 2, promote: 0, resolve: 1, stale: 1 };

type Files = Record<string, string>;

/** Turns suggestions into changes. The model writes no file itself, and may name only items that it was shown. */
export async function changesOf(host: AgentHost, results: BatchResult<Answer>[], today: string) {
  const changes: NewChange[] = [];
  const refused: string[] = [];
  const seen = new Set<string>();
  const taken = new Set<string>();

  async function toChange(suggestion: Suggestion, items: Item[]): Promise<NewChange | string> {
    const { action, note } = suggestion;
    const named = [...new Set(action === "promote" ? [] : suggestion.notes.map(normalizeId(seen)))];
    const old = items.filter(({ id }) => isNote(id) && named.includes(id));
    const sources = [...new Set([...named, ...suggestion.sources.map(normalizeId(seen)).filter((id) => seen.has(id))])];
    if (old.length < named.length) return "it names a note that was not in its batch";
    if (old.some(({ base }) => base && host.files.tree.version(base.versionId)?.redacted))
      return "its note has been redacted";
    if (old.length < MIN_NOTES[action]) return "it names too few notes";
    if (sources.length === 0) return "it cites nothing that the dream read";
    if (action === "stale" && old.some(isPinned)) return "a pinned note is never marked stale";
    if (action !== "stale" && !note) return "it has no text for the note";

    const files =
      note && action !== "stale" ? await supersede(old, { ...note, sources }, today) : markStale(old, today);
    const paths = Object.keys(files);
    const clash = paths.find((path) => taken.has(path) || (!named.includes(path) && host.proposals.snapshot(path)));
    if (clash) return `${clash} is taken by another note or change`;
    if (old.length > 0 && old.every(({ id, text }) => files[id] === text)) return "it would change nothing";
    if (taken.size + paths.length > LIMITS.proposalFiles) return "the proposal is full";
    for (const path of paths) taken.add(path);
    return {
      summary: describe(suggestion),
      sources,
      files,
      bases: new Map(old.map(({ id, base }) => [id, base ?? null])),
    };
  }

  for (const { items, answer } of results) {
    for (const { id } of items) seen.add(id);
    for (const suggestion of answer.changes) {
      const outcome = await toChange(suggestion, items);
      if (typeof outcome === "string") refused.push(`${describe(suggestion)} (${outcome})`);
      else changes.push(outcome);
    }
  }
  return { changes, refused };
}

/** The index names notes without their folder, and so do models. */
const normalizeId = (seen: Set<string>) => (id: string) => (seen.has(`memory/${id}`) ? `memory/${id}` : id);

const describe = ({ action, reason }: Suggestion) => `${VERBS[action]}: ${oneLine(reason).toWellFormed()}`;

const isPinned = ({ id, text }: Item) => parseNote(id, text).note.pinned;

function markStale(old: Item[], today: string): Files {
  const expires_at = isoTime(Date.parse(today) + STALE_GRACE_DAYS * DAY_MS).slice(0, 10);
  const marked = ({ id, text }: Item) => {
    const { expiresAt } = parseNote(id, text).note;
    return expiresAt !== null && expiresAt <= expires_at ? text : editFrontMatter(text, { expires_at });
  };
  return Object.fromEntries(old.map((item) => [item.id, marked(item)]));
}

/** The old notes stay as files, superseded. The new one inherits their sources, tags and pin. */
async function supersede(
  old: Item[],
  note: NonNullable<Suggestion["note"]> & { sources: string[] },
  today: string,
): Promise<Files> {
  const inherited = (key: string) =>
    old.flatMap(({ text }) => [readFrontMatter(text).fields[key] ?? []].flat().map(String));
  const sources = [...new Set([...inherited("sources"), ...note.sources])].slice(-MAX_SOURCES);
  const capture = { ...note, sources, tags: [...new Set(inherited("tags"))], pinned: old.some(isPinned) };
  const plan = (kept?: Item) =>
    planCapture(
      { ...capture, supersedes: kept?.id },
      { today, read: async (path) => (kept && path === kept.id ? kept.text : null), listed: () => [] },
    );

  const { path } = await plan();
  // A note that takes an old note's name rewrites it, which keeps the keys that the owner added.
  const text = (await plan(old.find(({ id }) => id === path))).writes[path] ?? "";
  const retired = old.filter(({ id }) => id !== path);
  const names = retired.map(({ id }) => fileNameOf(id));
  const lineage = { supersedes: names[0], ...(names.length > 1 && { supersedes_list: names }) };
  return {
    [path]: names.length > 0 ? editFrontMatter(text, lineage) : text,
    ...Object.fromEntries(
      retired.map(({ id, text }) => [id, editFrontMatter(text, { superseded_by: fileNameOf(path) })]),
    ),
  };
}
