import { asc, eq, gt, max } from "drizzle-orm";
import {
  type AgentHost,
  isMainAgentRun,
  outputOf,
  passages,
  type RunState,
  runs,
  runs as runTable,
  searchProgress,
} from "../../core/index.ts";

/** In one transaction, during which the agent does nothing else. */
const RUNS_AT_ONCE = 25;
/** A search indexes this many in a moment, so the sweep leaves fewer alone. */
const RUNS_BEHIND = 200;
/** Of a run's input, and of its answer. */
const INDEXED_CHARS = 32_000;

/**
 * Brings the index up to date with the runs that have ended. A run itself writes nothing for search: this goes by
 * the table of runs, before each search, and at the sweep once many have gathered.
 */
export async function indexPastRuns(host: AgentHost): Promise<void> {
  while (host.db.transaction(() => indexSome(host))) await new Promise((resolve) => setTimeout(resolve));
}

export function isIndexBehind(host: AgentHost): boolean {
  const { db } = host;
  const newest =
    db
      .select({ seq: max(runTable.seq) })
      .from(runTable)
      .get()?.seq ?? 0;
  if (newest < RUNS_BEHIND) return false;
  const progress = db.select().from(searchProgress).get();
  return newest - (progress ? positionOf(host, progress.lastRun) : 0) >= RUNS_BEHIND;
}

/** True if there may be more. */
function indexSome(host: AgentHost): boolean {
  const { db, runs } = host;
  const progress = db.select().from(searchProgress).get();
  const ended = (progress?.unfinished ?? []).filter((id) => !runs.unfinished.has(id)).slice(0, RUNS_AT_ONCE);
  const next = db
    .select({ id: runTable.id })
    .from(runTable)
    .where(gt(runTable.seq, progress ? positionOf(host, progress.lastRun) : 0))
    .orderBy(asc(runTable.seq))
    .limit(RUNS_AT_ONCE)
    .all()
    .map(({ id }) => id);
  const lastRun = next.at(-1) ?? progress?.lastRun;
  if (lastRun === undefined || ended.length + next.length === 0) return false;

  const unfinished = new Set(progress?.unfinished);
  for (const id of [...ended, ...next]) {
    unfinished.delete(id);
    if (runs.unfinished.has(id)) unfinished.add(id);
    else indexRun(host, runs.get(id));
  }
  const row = { id: 1, lastRun, unfinished: [...unfinished] };
  db.insert(searchProgress).values(row).onConflictDoUpdate({ target: searchProgress.id, set: row }).run();
  return Math.max(ended.length, next.length) === RUNS_AT_ONCE;
}

/** The number of an erased run may be given out again, so then it goes back to the last run in the index. */
function positionOf({ db }: AgentHost, lastRun: string): number {
  const last =
    db.select({ seq: runTable.seq }).from(runTable).where(eq(runTable.id, lastRun)).get() ??
    db
      .select({ seq: max(runTable.seq) })
      .from(passages)
      .innerJoin(runs, eq(runTable.id, passages.item))
      .get();
  return last?.seq ?? 0;
}

/** Only what the agent itself was asked and answered. An eval's made-up cases are nothing to remember. */
function indexRun(host: AgentHost, run: RunState | undefined): void {
  const { index } = host.files;
  if (run?.request.task.kind !== "conversation" || !isMainAgentRun(run.request.task) || run.request.trial) return;
  const { id, session, endedAt } = run.head;
  if (index.has(id)) return;
  // An answer that failed its review, or was cut short, must not come back as something known.
  const answer = run.head.status === "succeeded" ? outputOf(run) : null;
  const body = [...host.runs.userMessages(run), answer]
    .flatMap((text) => text?.slice(0, INDEXED_CHARS) ?? [])
    .join(" → ");
  index.add({
    area: "sessions",
    item: id,
    owner: run.request.privateTo ?? null,
    session,
    at: endedAt ?? 0,
    title: "",
    body,
  });
}
