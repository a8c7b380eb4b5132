import { asc, count, eq, type SQL, sql } from "drizzle-orm";
import type { AlertDelivery, NewAlert } from "../../contract/alerts.ts";
import { messageOf } from "../../contract/errors.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import type { LedgerEntry } from "../../core/index.ts";
import { type Clock, type Database, isAmong } from "../../storage/database.ts";
import { derivedId } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { retryDelay } from "../../storage/retry.ts";
import { type Delivery, deliveries } from "./object-schema.ts";
import type { Outcome, OutgoingMessage } from "./send.ts";

/** With `retryDelay`, these attempts span 17 hours, so they outlast an overnight outage. */
const MAX_ATTEMPTS = 18;
const MAX_DELAY_MS = 8 * HOUR_MS;
const MAX_RETRY_AFTER_MS = HOUR_MS;
/** A job that has not run after this long was lost, in the Queue or in a crash. */
const REQUEUE_MS = 5000;
const MAX_PENDING = 10_000;

export type Progress = Pick<AlertDelivery, "status" | "attempts" | "answer" | "next_attempt_at">;
export type NewDelivery = Pick<Delivery, "id" | "agent" | "destination" | "message">;

/** Called in the transaction that records an attempt. */
type OnProgress = (delivery: NewDelivery, progress: Progress) => void;

export interface NotifierDeps {
  db: Database;
  now: Clock;
  enqueue(job: { kind: "delivery"; lane: string }): Promise<unknown>;
  post(outgoing: OutgoingMessage): Promise<Outcome>;
  /** These two are called in a transaction. */
  publish(entry: LedgerEntry): void;
  raise(alert: NewAlert): void;
}

/** The messages for one URL. They are sent one at a time, so a receiver that hangs delays only its own messages. */
interface Lane {
  size: number;
  sending: boolean;
  /** A job is already in the Queue, so no other is queued before this time. */
  queuedUntil: number;
  /** From the receiver's Retry-After header. */
  pausedUntil: number;
}

/** The queue of outgoing messages. Each is retried under the same id until its receiver accepts it. */
export class Deliveries {
  readonly #deps: NotifierDeps;
  readonly #onProgress: OnProgress;
  readonly #lanes = new Map<string, Lane>();
  readonly #selectNext;

  constructor(deps: NotifierDeps, onProgress: OnProgress) {
    this.#deps = deps;
    this.#onProgress = onProgress;
    this.#selectNext = deps.db
      .select({ id: deliveries.id, dueAt: deliveries.dueAt })
      .from(deliveries)
      .where(eq(deliveries.lane, sql.placeholder("lane")))
      .orderBy(asc(deliveries.dueAt), sql`rowid`)
      .limit(1)
      .prepare();
    const waiting = deps.db.select({ name: deliveries.lane, size: count() }).from(deliveries).groupBy(deliveries.lane);
    for (const { name, size } of waiting.all()) this.#lane(name).size = size;
  }

  add(delivery: NewDelivery): void {
    const { db, now } = this.#deps;
    const name = derivedId(delivery.destination.url);
    const lane = this.#lane(name);
    if (lane.size >= MAX_PENDING) {
      this.#fail(delivery, 0, `${MAX_PENDING} messages are already waiting for this destination.`);
      return;
    }
    db.insert(deliveries)
      .values({ ...delivery, lane: name, partsSent: 0, attempts: 0, dueAt: now() })
      .run();
    this.#resize(lane, 1);
  }

  /** Queues a job for each lane that has a message due. Returns when to call it next. */
  queueDue(): number {
    const now = this.#deps.now();
    let earliest = Infinity;
    for (const [name, lane] of this.#lanes) {
      const next = this.#selectNext.get({ lane: name });
      if (!next) {
        if (!lane.sending) this.#lanes.delete(name);
        continue;
      }
      const dueAt = Math.max(next.dueAt, lane.queuedUntil, lane.pausedUntil);
      if (dueAt <= now && !lane.sending) this.#queue(name, lane);
      earliest = Math.min(earliest, dueAt > now ? dueAt : now + REQUEUE_MS);
    }
    return earliest;
  }

  /** Sends the lane's next message. A duplicate or late job finds nothing to do. */
  async attempt(name: string): Promise<void> {
    const { db, now, post } = this.#deps;
    const lane = this.#lanes.get(name);
    if (!lane || lane.sending) return;
    lane.queuedUntil = 0;
    const next = this.#selectNext.get({ lane: name });
    const delivery = next && Math.max(next.dueAt, lane.pausedUntil) <= now() ? this.#read(next.id) : undefined;
    if (!delivery) return;

    lane.sending = true;
    try {
      const outcome = await post(delivery);
      // Its agent may have been erased meanwhile.
      if (this.#read(delivery.id)) db.transaction(() => this.#recordAttempt(delivery, outcome, lane));
    } finally {
      lane.sending = false;
    }
  }

  /** Fails every pending message, and returns how many there were. */
  failAll(answer: string): number {
    const pending = this.#deps.db.select({ id: deliveries.id }).from(deliveries).all();
    for (const { id } of pending) {
      const delivery = this.#read(id);
      if (delivery) this.#fail(delivery, delivery.attempts, answer);
    }
    this.#erase(sql`true`);
    return pending.length;
  }

  erase(agent: string): void {
    this.#erase(eq(deliveries.agent, agent));
  }

  eraseRuns(ids: string[]): void {
    this.#erase(isAmong(sql`${deliveries.message} ->> '$.data.run_id'`, ids));
  }

  #fail(delivery: NewDelivery, attempts: number, answer: string): void {
    this.#onProgress(delivery, { status: "failed", attempts, answer, next_attempt_at: null });
  }

  #erase(which: SQL): void {
    const erased = this.#deps.db.delete(deliveries).where(which);
    for (const { name } of erased.returning({ name: deliveries.lane }).all()) this.#resize(this.#lane(name), -1);
  }

  #recordAttempt(delivery: Delivery, outcome: Outcome, lane: Lane): void {
    const { db, now } = this.#deps;
    const row = eq(deliveries.id, delivery.id);
    const attempts = delivery.attempts + 1;
    const { answer } = outcome;

    if (outcome.kind === "accepted" && outcome.more) {
      db.update(deliveries)
        .set({ partsSent: delivery.partsSent + 1, attempts: 0 })
        .where(row)
        .run();
    } else if (outcome.kind === "unavailable" && attempts < MAX_ATTEMPTS) {
      lane.pausedUntil = now() + Math.min(outcome.retryAfterMs, MAX_RETRY_AFTER_MS);
      const dueAt = Math.max(now() + retryDelay(delivery.attempts, MAX_DELAY_MS), lane.pausedUntil);
      db.update(deliveries).set({ attempts, dueAt }).where(row).run();
      this.#onProgress(delivery, { status: "retrying", attempts, answer, next_attempt_at: isoTime(dueAt) });
    } else {
      db.delete(deliveries).where(row).run();
      this.#resize(lane, -1);
      const status = outcome.kind === "accepted" ? "delivered" : "failed";
      this.#onProgress(delivery, { status, attempts, answer, next_attempt_at: null });
    }
  }

  #resize(lane: Lane, change: number): void {
    lane.size += change;
    this.#deps.db.onRollback(() => {
      lane.size -= change;
    });
  }

  #queue(name: string, lane: Lane): void {
    lane.queuedUntil = this.#deps.now() + REQUEUE_MS;
    this.#deps
      .enqueue({ kind: "delivery", lane: name })
      .catch((error: unknown) => console.warn({ event: "delivery.unqueued", error: messageOf(error) }));
  }

  #read(id: string): Delivery | undefined {
    return this.#deps.db.select().from(deliveries).where(eq(deliveries.id, id)).get();
  }

  #lane(name: string): Lane {
    const lane = this.#lanes.get(name) ?? { size: 0, sending: false, queuedUntil: 0, pausedUntil: 0 };
    this.#lanes.set(name, lane);
    return lane;
  }
}
