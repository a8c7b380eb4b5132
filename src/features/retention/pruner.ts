import { and, lt, not, sql } from "drizzle-orm";
import type { Retention } from "../../contract/settings.ts";
import { type AgentHost, type RunState, setupOf } from "../../core/index.ts";
import { isAmong } from "../../storage/database.ts";
import { textUses } from "./schema.ts";
import { Walk } from "./walk.ts";

const DAY_MS = 86_400_000;
const TEXTS_A_CALL = 500;
const REQUESTS_PRUNED_BEFORE = "retention/requests";

/**
 * Deletes what only events and request records need: the deltas, and the prompts and tool lists. Every other step
 * stays, since sessions, forks, costs and search are read from them.
 */
export class Pruner {
  readonly #host: AgentHost;
  readonly #kv: SyncKvStorage;
  readonly #events: Walk;
  readonly #uses: Walk;

  constructor(host: AgentHost, kv: SyncKvStorage) {
    this.#host = host;
    this.#kv = kv;
    this.#events = new Walk(host, kv, "retention/events");
    this.#uses = new Walk(host, kv, "retention/uses");
  }

  /** Does a bounded part of what is due. */
  prune({ events_days, requests_days }: Retention): void {
    const { db, now } = this.#host;
    db.transaction(() => {
      if (events_days !== null) this.#pruneEvents(now() - events_days * DAY_MS);
      if (requests_days !== null) this.#pruneRequests(now() - requests_days * DAY_MS);
    });
  }

  hasPrunedRequests({ head: { endedAt } }: RunState): boolean {
    return endedAt !== null && endedAt < this.#requestsPrunedBefore;
  }

  afterErasingRuns(): void {
    for (const walk of [this.#events, this.#uses]) walk.stepBack();
  }

  erase(): void {
    for (const walk of [this.#events, this.#uses]) walk.erase();
    this.#host.db.delete(textUses).run();
  }

  #pruneEvents(before: number): void {
    this.#events.advance({
      isReady: ({ endedAt }) => endedAt !== null && endedAt < before,
      stopsAt: ({ steps: [accepted] }) => (accepted?.at ?? 0) >= before,
      visit: ({ head }) => this.#host.runs.pruneDeltas(head),
    });
  }

  /** Runs share texts, so one is deleted only when all of the runs have been looked at. */
  #pruneRequests(due: number): void {
    const { db, runs, texts } = this.#host;
    // By the hour, or an idle agent would write at every wake.
    const before = due - (due % (DAY_MS / 24));
    if (before > this.#requestsPrunedBefore) this.#kv.put(REQUESTS_PRUNED_BEFORE, before);

    const uses = new Map<string, number>();
    const hasSeenAll = this.#uses.advance({
      isReady: ({ endedAt }) => endedAt !== null,
      visit(run) {
        for (const id of textsOf(run)) uses.set(id, Math.max(uses.get(id) ?? 0, run.head.endedAt ?? 0));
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
      .limit(TEXTS_A_CALL)
      .all()
      .map(({ id }) => id);
    if (ids.length === 0) return;
    texts.remove(ids);
    db.delete(textUses).where(isAmong(textUses.id, ids)).run();
  }

  get #requestsPrunedBefore(): number {
    return this.#kv.get<number>(REQUESTS_PRUNED_BEFORE) ?? 0;
  }
}

function textsOf({ steps }: RunState): string[] {
  const setup = setupOf(steps);
  return setup ? [...setup.prompt, setup.tools] : [];
}
