import { OrderedSet } from "@js-sdsl/ordered-set";
import type { RunRecord } from "../steps/steps.ts";

/** A run's position in one of the sorted sets: by `rank`, and then by `order`. */
interface Position {
  record: RunRecord;
  set: OrderedSet<Position>;
  rank: number;
  order: number;
}

const positions = () => new OrderedSet<Position>([], (a, b) => a.rank - b.rank || a.order - b.order);

/** The set's own iterator copies all of it before it yields the first element. */
function* ascending<Element>(set: OrderedSet<Element>): Generator<Element> {
  for (const at = set.begin(), end = set.end(); !at.equals(end); at.next()) yield at.pointer;
}

/** Runs that a crash interrupted go first, then those whose wait is over, then those that have not begun. */
const RANK = { interrupted: 0, resumed: 1, queued: 2 };

/** How many of the runs that do not count towards `max_concurrent_runs` are started in one pass. */
const UNLIMITED_PER_PASS = 256;

/**
 * An agent's unfinished runs, arranged so that the next to start and the next to time out are found without a scan.
 * Only a session's oldest run can start. Its successor then joins the back of the queue, so sessions take turns.
 */
export class RunQueue {
  readonly #sessions = new Map<string, Set<RunRecord>>();
  readonly #byDeadline = new OrderedSet<RunRecord>([], (a, b) => a.deadline - b.deadline || a.seq - b.seq);
  readonly #timers = positions();
  readonly #ready = { limited: positions(), unlimited: positions() };
  readonly #positions = new Map<RunRecord, Position>();
  readonly #active = new Set<RunRecord>();
  #activeLimited = 0;
  #arrivals = 0;

  /** Add runs oldest first. */
  add(record: RunRecord): void {
    this.#byDeadline.insert(record);
    if (record.session !== null)
      this.#sessions.set(record.session, (this.#sessions.get(record.session) ?? new Set<RunRecord>()).add(record));
    this.reposition(record);
  }

  remove(record: RunRecord): void {
    this.setActive(record, false);
    this.#leave(record);
    this.#byDeadline.eraseElementByKey(record);
    if (record.session === null) return;
    const wasFirst = this.firstOf(record.session) === record;
    this.#sessions.get(record.session)?.delete(record);
    const next = this.firstOf(record.session);
    if (!next) this.#sessions.delete(record.session);
    else if (wasFirst) this.reposition(next);
  }

  /** Whether a driver is working on the run. */
  setActive(record: RunRecord, isActive: boolean): void {
    if (this.#active.has(record) === isActive) return;
    if (isActive) this.#active.add(record);
    else this.#active.delete(record);
    if (record.locks) this.#activeLimited += isActive ? 1 : -1;
    this.reposition(record);
  }

  /** Call it when a run's `status` or `wakeAt` has changed. One that has ended keeps its session until `remove`. */
  reposition(record: RunRecord): void {
    this.#leave(record);
    const isBehindInSession = record.session !== null && this.firstOf(record.session) !== record;
    if (record.endedAt !== null || this.#active.has(record) || isBehindInSession) return;
    if (record.wakeAt !== null) this.#enter({ record, set: this.#timers, rank: record.wakeAt, order: record.seq });
    else if (record.status !== "waiting") this.#makeReady(record);
  }

  /** Keeps a run from starting or timing out before then. It is not stored. */
  postpone(record: RunRecord, until: number): void {
    this.#byDeadline.eraseElementByKey(record);
    Object.assign(record, { wakeAt: until, deadline: Math.max(record.deadline, until) });
    this.#byDeadline.insert(record);
    this.reposition(record);
  }

  /** The oldest unfinished run of a session. */
  firstOf(session: string): RunRecord | undefined {
    return this.#sessions.get(session)?.values().next().value;
  }

  /** The runs that may start now, in order. */
  startable(now: number, maxConcurrent: number): RunRecord[] {
    for (let timer = this.#timers.front(); timer && timer.rank <= now; timer = this.#timers.front()) {
      this.#leave(timer.record);
      this.#makeReady(timer.record);
    }
    const first = (set: OrderedSet<Position>, count: number) => ascending(set).take(Math.max(0, count)).toArray();
    return [
      ...first(this.#ready.unlimited, UNLIMITED_PER_PASS),
      ...first(this.#ready.limited, maxConcurrent - this.#activeLimited),
    ].map(({ record }) => record);
  }

  /** Whether a run that is added now would be among `startable`. */
  hasRoomFor({ session, locks }: Pick<RunRecord, "session" | "locks">, now: number, maxConcurrent: number): boolean {
    if (session !== null && this.#sessions.has(session)) return false;
    const ahead = this.startable(now, maxConcurrent).filter((record) => record.locks);
    return !locks || this.#activeLimited + ahead.length < maxConcurrent;
  }

  overdue(time: number): RunRecord[] {
    const records: RunRecord[] = [];
    for (const record of ascending(this.#byDeadline)) {
      if (record.deadline > time) break;
      records.push(record);
    }
    return records;
  }

  get nextDeadline(): number {
    return this.#byDeadline.front()?.deadline ?? Infinity;
  }

  get nextWakeAt(): number {
    return this.#timers.front()?.rank ?? Infinity;
  }

  #makeReady(record: RunRecord): void {
    const set = record.locks ? this.#ready.limited : this.#ready.unlimited;
    if (record.status === "queued") this.#enter({ record, set, rank: RANK.queued, order: this.#arrivals++ });
    else {
      const rank = record.status === "running" ? RANK.interrupted : RANK.resumed;
      this.#enter({ record, set, rank, order: record.seq });
    }
  }

  #enter(position: Position): void {
    position.set.insert(position);
    this.#positions.set(position.record, position);
  }

  #leave(record: RunRecord): void {
    const position = this.#positions.get(record);
    position?.set.eraseElementByKey(position);
    this.#positions.delete(record);
  }
}
