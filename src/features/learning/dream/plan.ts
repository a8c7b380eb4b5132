import { and, desc, eq, gt, isNull, like } from "drizzle-orm";
import * as z from "zod";
import { isNote } from "../../../config/paths.ts";
import { DAY_MS } from "../../../contract/limits.ts";
import {
  type AgentHost,
  commits,
  files,
  notes,
  pathStartsWith,
  runs as runTable,
  truncateMiddle,
  versions,
} from "../../../core/index.ts";
import { isoTime } from "../../../storage/paging.ts";
import { type Item, MAX_BATCHES, pack, readItem, runText } from "../batches.ts";

const MAX_RUNS = 200;
const RUN_CHARS = 3000;
const JOURNAL_CHARS = 16_000;
/** The remaining batches are reserved for notes. */
const MAX_RECENT_BATCHES = 15;

export const Plan = z.object({ today: z.string(), batches: z.array(z.array(z.string())), unread: z.int() });
export type Plan = z.infer<typeof Plan>;

export const isJournal = (id: string): boolean => id.startsWith("journal/");

/** Plans what a dream reads. Recent events come first, so that they are known when the notes are judged. */
export async function planDream(host: AgentHost, days: number, maxBytes: number): Promise<Plan> {
  const today = await host.today();
  const now = host.now();
  const recent =
    days === 0 ? [] : [...journalSince(host, now - days * DAY_MS), ...runsSince(host, now - days * DAY_MS)];
  const recentCount = pack(recent, maxBytes).slice(0, MAX_RECENT_BATCHES).flat().length;

  const all = liveNotes(host);
  // A note is only ever rewritten by a model that has read all of it.
  const readable = groupSimilar(all.filter(({ size }) => size <= maxBytes));
  const packFrom = (start: number) =>
    pack([...recent.slice(0, recentCount), ...readable.slice(start), ...readable.slice(0, start)], maxBytes);
  // With more notes than one dream reads, each dream starts somewhere else.
  const start = packFrom(0).length > MAX_BATCHES ? Math.floor(Math.random() * readable.length) : 0;
  const batches = packFrom(start).slice(0, MAX_BATCHES);
  return { today, batches, unread: recent.length + all.length - batches.flat().length };
}

export async function loadItem(host: AgentHost, id: string, maxBytes: number): Promise<Item | undefined> {
  if (isNote(id)) return readItem(host, id);
  const run = isJournal(id) ? undefined : host.runs.get(id);
  const text = run ? runText(host.runs, run, RUN_CHARS) : await host.files.readText(id);
  return text === null ? undefined : { id, text: truncateMiddle(text, Math.min(JOURNAL_CHARS, maxBytes)) };
}

function liveNotes({ db }: Pick<AgentHost, "db">) {
  const columns = { id: notes.path, name: notes.name, description: notes.description, size: files.size };
  return db
    .select(columns)
    .from(notes)
    .innerJoin(files, eq(files.path, notes.path))
    .where(and(isNull(notes.owner), eq(notes.live, true)))
    .all();
}

/** Sorts by the rarest word that a note shares with another, so that two about one thing tend to share a batch. */
export function groupSimilar<Note extends { name: string; description: string }>(all: Note[]): Note[] {
  const worded = all.map((note) => ({
    note,
    words: [
      ...new Set(`${note.name} ${note.description}`.toLowerCase().match(/\p{Ideographic}{2}|[\p{L}\p{N}]{3,}/gu)),
    ],
  }));
  const counts = new Map<string, number>();
  for (const word of worded.flatMap(({ words }) => words)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const countOf = (word: string) => counts.get(word) ?? 0;
  const rarestShared = (words: string[]) =>
    words.filter((word) => countOf(word) > 1).sort((a, b) => countOf(a) - countOf(b) || (a < b ? -1 : 1))[0];
  return [...Map.groupBy(worded, ({ words }) => rarestShared(words)).values()].flat().map(({ note }) => note);
}

/** Filters by the date in a file's name, since an import writes years of journal in one day. */
function journalSince({ db }: Pick<AgentHost, "db">, since: number) {
  return db
    .select({ id: files.path, size: files.size, writtenAt: commits.createdAt })
    .from(files)
    .innerJoin(versions, eq(versions.id, files.versionId))
    .innerJoin(commits, eq(commits.seq, versions.commitSeq))
    .where(and(pathStartsWith("journal/"), like(files.path, "%.md")))
    .orderBy(desc(files.path))
    .all()
    .filter(
      ({ id, writtenAt }) => (/\d{4}-\d\d-\d\d/.exec(id)?.[0] ?? isoTime(writtenAt)) >= isoTime(since).slice(0, 10),
    )
    .map(({ id, size }) => ({ id, size: Math.min(size, JOURNAL_CHARS) }));
}

/** The main agent's conversations, except those that must leave nothing in shared memory. */
function runsSince({ db, runs }: Pick<AgentHost, "db" | "runs">, since: number) {
  const rows = db
    .select({ id: runTable.id })
    .from(runTable)
    .where(and(eq(runTable.locks, true), gt(runTable.endedAt, since)))
    .orderBy(desc(runTable.seq))
    .limit(MAX_RUNS)
    .all();
  const readable = rows.flatMap(({ id }) => {
    const run = runs.get(id);
    if (run?.request.task.kind !== "conversation" || run.request.task.write_captures === false) return [];
    if (runs.isPrivate(run.request)) return [];
    const text = runText(runs, run, RUN_CHARS);
    return [[`${run.record.endedAt} ${text}`, { id, size: Buffer.byteLength(text) }] as const];
  });
  // Prefer the original to a fork's copy, or one event would look like a pattern.
  return [...new Map(readable).values()];
}
