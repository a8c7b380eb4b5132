import { OrderedSet } from "@js-sdsl/ordered-set";
import type { RunRecord } from "../steps/steps.ts";

/** A run's position in one of the sorted sets: by `rank`, and then by `order`. */
interface Position {
  head: RunRecord;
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
  add(head: RunRecord): void {
    this.#byDeadline.insert(head);
    if (head.session !== null)
      this.#sessions.set(head.session, (this.#sessions.get(head.session) ?? new Set<RunRecord>()).add(head));
    this.reposition(head);
  }

  remove(head: RunRecord): void {
    this.setActive(head, false);
    this.#leave(head);
    this.#byDeadline.eraseElementByKey(head);
    if (head.session === null) return;
    const wasFirst = this.firstOf(head.session) === head;
    this.#sessions.get(head.session)?.delete(head);
    const next = this.firstOf(head.session);
    if (!next) this.#sessions.delete(head.session);
    else if (wasFirst) this.reposition(next);
  }

  /** Whether a driver is working on the run. */
  setActive(head: RunRecord, isActive: boolean): void {
    if (this.#active.has(head) === isActive) return;
    if (isActive) this.#active.add(head);
    else this.#active.delete(head);
    if (head.locks) this.#activeLimited += isActive ? 1 : -1;
    this.reposition(head);
  }

  /** Call it when a run's `status` or `wakeAt` has changed. One that has ended keeps its session until `remove`. */
  reposition(head: RunRecord): void {
    this.#leave(head);
    if (
      head.endedAt !== null ||
      this.#active.has(head) ||
      (head.session !== null && this.firstOf(head.session) !== head)
    )
      return;
    if (head.wakeAt !== null) this.#enter({ head, set: this.#timers, rank: head.wakeAt, order: head.seq });
    else if (head.status !== "waiting") this.#makeReady(head);
  }

  /** Keeps a run from starting or timing out before then. It is not stored. */
  postpone(head: RunRecord, until: number): void {
    this.#byDeadline.eraseElementByKey(head);
    Object.assign(head, { wakeAt: until, deadline: Math.max(head.deadline, until) });
    this.#byDeadline.insert(head);
    this.reposition(head);
  }

  /** The oldest unfinished run of a session. */
  firstOf(session: string): RunRecord | undefined {
    return this.#sessions.get(session)?.values().next().value;
  }

  /** The runs that may start now, in order. */
  startable(now: number, maxConcurrent: number): RunRecord[] {
    for (let timer = this.#timers.front(); timer && timer.rank <= now; timer = this.#timers.front()) {
      this.#leave(timer.head);
      this.#makeReady(timer.head);
    }
    const first = (set: OrderedSet<Position>, count: number) => ascending(set).take(Math.max(0, count)).toArray();
    return [
      ...first(this.#ready.unlimited, UNLIMITED_PER_PASS),
      ...first(this.#ready.limited, maxConcurrent - this.#activeLimited),
    ].map(({ head }) => head);
  }

  /** Whether a run that is added now would be among `startable`. */
  hasRoomFor({ session, locks }: Pick<RunRecord, "session" | "locks">, now: number, maxConcurrent: number): boolean {
    if (session !== null && this.#sessions.has(session)) return false;
    const ahead = this.startable(now, maxConcurrent).filter((head) => head.locks);
    return !locks || this.#activeLimited + ahead.length < maxConcurrent;
  }

  overdue(time: number): RunRecord[] {
    const heads: RunRecord[] = [];
    for (const head of ascending(this.#byDeadline)) {
      if (head.deadline > time) break;
      heads.push(head);
    }
    return heads;
  }

  get nextDeadline(): number {
    return this.#byDeadline.front()?.deadline ?? Infinity;
  }

  get nextWakeAt(): number {
    return this.#timers.front()?.rank ?? Infinity;
  }

  #makeReady(head: RunRecord): void {
    const set = head.locks ? this.#ready.limited : this.#ready.unlimited;
    if (head.status === "queued") this.#enter({ head, set, rank: RANK.queued, order: this.#arrivals++ });
    else this.#enter({ head, set, rank: head.status === "running" ? RANK.interrupted : RANK.resumed, order: head.seq });
  }

  #enter(position: Position): void {
    position.set.insert(position);
    this.#positions.set(position.head, position);
  }

  #leave(head: RunRecord): void {
    const position = this.#positions.get(head);
    position?.set.eraseElementByKey(position);
    this.#positions.delete(head);
  }
}
