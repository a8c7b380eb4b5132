import { asc, desc, eq, gt, max } from "drizzle-orm";
import {
  type AgentHost,
  isDryRun,
  isMainAgentRun,
  outputOf,
  passages,
  type RunState,
  runs as runTable,
  searchProgress,
} from "../../core/index.ts";

/** The agent does nothing else during a transaction, so each is kept short. */
const RUNS_PER_TRANSACTION = 25;
/** A search can index this many runs quickly, so the sweep ignores a smaller backlog. */
const MAX_INDEX_LAG = 200;
/** The limit for each of a run's input and answer. */
const INDEXED_CHARS = 32_000;

/**
 * Indexes the runs that have ended. A run writes nothing for search itself: this reads the table of runs before each
 * search, and during the sweep once there is a backlog.
 */
export async function indexPastRuns(host: AgentHost): Promise<void> {
  while (host.db.transaction(() => indexBatch(host))) await new Promise((resolve) => setTimeout(resolve));
}

export function isIndexBehind({ db }: Pick<AgentHost, "db">): boolean {
  const newest = db.select({ seq: runTable.seq }).from(runTable).orderBy(desc(runTable.seq)).limit(1).get()?.seq ?? 0;
  if (newest < MAX_INDEX_LAG) return false;
  const progress = db.select().from(searchProgress).get();
  return newest - (progress ? positionOf(db, progress.lastRun) : 0) >= MAX_INDEX_LAG;
}

/** Returns true if there may be more. */
function indexBatch(host: AgentHost): boolean {
  const { db, runs } = host;
  const progress = db.select().from(searchProgress).get();
  const ended = (progress?.unfinished ?? []).filter((id) => !runs.unfinished.has(id)).slice(0, RUNS_PER_TRANSACTION);
  const next = db
    .select({ id: runTable.id })
    .from(runTable)
    .where(gt(runTable.seq, progress ? positionOf(db, progress.lastRun) : 0))
    .orderBy(asc(runTable.seq))
    .limit(RUNS_PER_TRANSACTION)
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
  return Math.max(ended.length, next.length) === RUNS_PER_TRANSACTION;
}

/** An erased run's `seq` may be reused, so if `lastRun` is gone this falls back to the last indexed run. */
function positionOf(db: AgentHost["db"], lastRun: string): number {
  const last =
    db.select({ seq: runTable.seq }).from(runTable).where(eq(runTable.id, lastRun)).get() ??
    db
      .select({ seq: max(runTable.seq) })
      .from(passages)
      .innerJoin(runTable, eq(runTable.id, passages.item))
      .get();
  return last?.seq ?? 0;
}

/** Indexes only the main agent's input and answer. Dry runs, such as eval cases, are skipped. */
function indexRun(host: Pick<AgentHost, "files" | "runs">, run: RunState | undefined): void {
  const { index } = host.files;
  if (run?.request.task.kind !== "conversation" || !isMainAgentRun(run.request.task) || isDryRun(run.request)) return;
  const { id, session, endedAt } = run.record;
  if (index.has(id)) return;
  // An answer that failed its review, or was cut short, must not be recalled as fact.
  const answer = run.record.status === "succeeded" ? outputOf(run) : null;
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
