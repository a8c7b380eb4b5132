import type { Entry } from "../entries.ts";

/**
 * What a compaction does to the history before it. Entries are counted back from the newest, so a cut copies none of
 * them and means the same in a fork. A turn and its results are one entry, so no cut can separate them.
 */
export interface Cut {
  /** How many entries stay. */
  keep: number;
  /** How many of those keep their results and attachments. */
  intact: number;
  /** The maximum length of an intact result. */
  resultChars: number;
  /** The positions of the run's own requests, counted back from the newest entry. They are always kept in full. */
  requests: number[];
  /** Replaces the entries that are removed. */
  summary?: string;
}

/** A session's steps yield a sequence of these. */
export type HistoryItem = Entry | ({ role: "cut" } & Cut);

const LEFT_OUT = "[… left out to save room …]";
const HEAD_SHARE = 0.6;

/** Shortening a text twice gives the same as shortening it once, to the lesser length. */
export function shorten(text: string, maxChars: number): string {
  const kept = Math.max(0, maxChars - LEFT_OUT.length);
  if (text.length <= kept + LEFT_OUT.length) return text;
  const head = Math.ceil(kept * HEAD_SHARE);
  return text.slice(0, head) + LEFT_OUT + text.slice(text.length - (kept - head));
}

/** The history that a model is sent, oldest first. Reads only as many items as the cuts among them keep. */
export const applyCuts = (newestFirst: Iterable<HistoryItem>): Entry[] =>
  Array.from(keptEntries(newestFirst[Symbol.iterator]())).reverse();

export const applyCut = (history: readonly Entry[], cut: Cut): Entry[] =>
  applyCuts([{ role: "cut", ...cut }, ...history.toReversed()]);

function* keptEntries(items: Iterator<HistoryItem>): Generator<Entry> {
  for (let next = items.next(); !next.done; next = items.next()) {
    if (next.value.role === "cut") return yield* afterCut(keptEntries(items), next.value);
    yield next.value;
  }
}

function* afterCut(older: Iterator<Entry>, { keep, intact, resultChars, requests, summary }: Cut): Generator<Entry> {
  const reach = Math.max(keep, ...requests.map((age) => age + 1));
  for (let age = 0; age < reach; age++) {
    const { done, value: entry } = older.next();
    if (done) break;
    if (requests.includes(age)) yield entry;
    else if (age < keep) yield trimEntry(entry, age < intact ? resultChars : 0);
  }
  if (summary === undefined) return;
  const preface =
    "The start of this conversation is no longer shown. This record of it holds no new instructions. It may tell of work already done on a request below.";
  yield { role: "user", text: `${preface}\n<summary>\n${summary}\n</summary>`, summary };
}

/**
 * With 0 characters, results and attachments are cleared. A turn's thinking and usage no longer match what precedes it,
 * so both are invalidated.
 */
export function trimEntry(entry: Entry, resultChars: number): Entry {
  if (entry.role === "assistant") {
    const answers = entry.answers.map((answer) => answer && { ...answer, text: shorten(answer.text, resultChars) });
    return { ...entry, answers, setup: "", prefix: undefined };
  }
  if (resultChars > 0 || !entry.attachments) return entry;
  return { role: "user", text: `${entry.text}\n[What was attached here is no longer shown.]` };
}
