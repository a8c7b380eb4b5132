import { and, lt, not, sql } from "drizzle-orm";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { type AgentHooks, type AgentHost, type Feature, type RunState, setupOf } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { createRunScan } from "./run-scan.ts";
import { textUses } from "./schema.ts";

const TEXTS_PER_SWEEP = 500;
const REQUESTS_PRUNED_BEFORE = "retention/requests";

/**
 * Deletes what only events and request records need: the deltas, and the prompts and tool lists. Every other step
 * stays, since sessions, forks, costs and search are read from them. Each sweep does a bounded part of the work.
 */
export const retention: Feature = { attach: retentionHooks };

function retentionHooks(host: AgentHost): AgentHooks {
  const { db, kv, now, runs, texts } = host;
  const eventsScan = createRunScan(host, "retention/events");
  const usesScan = createRunScan(host, "retention/uses");
  const requestsPrunedBefore = () => kv.get<number>(REQUESTS_PRUNED_BEFORE) ?? 0;

  function pruneEvents(before: number): void {
    eventsScan.advance({
      isReady: ({ endedAt }) => endedAt !== null && endedAt < before,
      stopsAt: ({ steps: [accepted] }) => (accepted?.at ?? 0) >= before,
      visit: ({ record }) => runs.pruneDeltas(record),
    });
  }

  /** Runs share texts, so a text is deleted only after all runs have been scanned. */
  function pruneRequests(due: number): void {
    // Rounded to the hour, or an idle agent would write on every wake.
    const before = due - (due % HOUR_MS);
    if (before > requestsPrunedBefore()) kv.put(REQUESTS_PRUNED_BEFORE, before);

    const uses = new Map<string, number>();
    const hasSeenAll = usesScan.advance({
      isReady: ({ endedAt }) => endedAt !== null,
      visit(run) {
        for (const id of textsOf(run)) uses.set(id, Math.max(uses.get(id) ?? 0, run.record.endedAt ?? 0));
      },
    });
    const later = { target: textUses.id, set: { at: sql`max(${textUses.at}, excluded.at)` } };
    for (const [id, at] of uses) db.insert(textUses).values({ id, at }).onConflictDoUpdate(later).run();

    const isOld = lt(textUses.at, before);
    if (!hasSeenAll || !db.select().from(textUses).where(isOld).limit(1).get()) return;
    const begun = [...runs.unfinished.values()].filter(({ status }) => status !== "queued");
    const inUse = begun.flatMap((head) => textsOf(runs.read(head)));
    const ids = db
      .select({ id: textUses.id })
      .from(textUses)
      .where(and(isOld, not(isAmong(textUses.id, inUse))))
      .limit(TEXTS_PER_SWEEP)
      .all()
      .map(({ id }) => id);
    if (ids.length === 0) return;
    texts.remove(ids);
    db.delete(textUses).where(isAmong(textUses.id, ids)).run();
  }

  return {
    onSweep({ retention: { events_days, requests_days } }) {
      if (events_days === null && requests_days === null) return;
      db.transaction(() => {
        if (events_days !== null) pruneEvents(now() - events_days * DAY_MS);
        if (requests_days !== null) pruneRequests(now() - requests_days * DAY_MS);
      });
    },
    hasPrunedRequests: ({ record: { endedAt } }) => endedAt !== null && endedAt < requestsPrunedBefore(),
    eraseRuns() {
      for (const scan of [eventsScan, usesScan]) scan.rewind();
    },
    erase() {
      for (const scan of [eventsScan, usesScan]) scan.erase();
      db.delete(textUses).run();
    },
  };
}

function textsOf({ steps }: RunState): string[] {
  const setup = setupOf(steps);
  return setup ? [...setup.prompt, setup.tools] : [];
}
