import { and, count, eq, gt, isNull, lte, sql } from "drizzle-orm";
import { isHoldfastError, messageOf } from "../contract/errors.ts";
import { type Clock, type Database, firstBy, given } from "./database.ts";
import { outbox } from "./outbox-schema.ts";
import { retryDelay } from "./retry.ts";

/** Rows wait this long for company, since a delivery costs about the same for one row as for fifty. */
const GATHER_MS = 400;
/** What can wait does so for this long while the owner is at work. It leaves the ledger less than two seconds behind. */
const PATIENCE_MS = 1400;
const BATCH_ROWS = 100;
const BATCH_CHARS = 4_000_000;

interface Row {
  id: number;
  message: string;
}

export interface OutboxOptions {
  db: Database;
  now: Clock;
  /** Called whenever `dueAt` may have come closer. */
  onDue: () => void;
  /** Whether more messages are sure to follow soon. */
  isBusy?: () => boolean;
  onParked: (row: { id: number; destination: string; reason: string }) => void;
}

/** Sends a batch. Throwing a `HoldfastError` refuses it for good; any other error is tried again. */
export type Deliver<Message> = (messages: Message[], address: string) => Promise<void>;

/** One kind of receiver. `address` tells apart receivers of that kind, such as agents. */
export interface OutboxSender<Message> {
  /** Call it in the transaction that makes the message true. */
  add(message: Message, address?: string): void;
  /** The same, for a message that leaves as soon as that transaction is over. */
  send(message: Message, address?: string): void;
  /** Tries now, and resolves when what was waiting has been tried. Never rejects. */
  flush(address?: string): Promise<void>;
  /** Lets waiting messages ride on a call that is going there anyway. Only for messages whose order does not matter. */
  piggyback<Result>(call: (messages: Message[]) => Promise<Result>): Promise<Result>;
}

export interface SenderOptions {
  /**
   * Whether its waiting messages, or those of these kinds, are still sent after a restore. Only a message that brings
   * another store up to date may be: the deployment that was backed up may have acted on any other.
   */
  survivesRestore: boolean | string[];
  /** Nobody acts on its messages, so a busy owner lets more of them gather. */
  patient?: boolean;
}

/** Rows that do not get through: parked for `refusal`, or else being tried again. */
export interface OutboxProblem {
  destination: string;
  rows: number;
  refusal: string | null;
}

interface Destination {
  dueAt: number | null;
  /** How long what is due may be put off while the owner is busy. */
  patientUntil: number;
  failures: number;
  draining: boolean;
  /** Resolves each call of `flush` whose rows have yet to be tried, oldest first. */
  flushes: (() => void)[];
  /** The rows that are riding on calls, by call. */
  carried: Map<Promise<unknown>, Row[]>;
  /**
   * Deleting a row is a write, which a reply would wait for. So where rows ride on calls, those up to this id have
   * arrived and are deleted together when the destination is next due. After a crash they are sent once more.
   */
  arrivedThrough: number;
  takesRides: boolean;
  /** False from when all its rows have been read until another is added, which saves looking. */
  mayHaveMore: boolean;
}

const param = sql.placeholder;

/** Messages that are committed with a change and sent until their receiver confirms, in order for each destination. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #queries;
  readonly #delivers = new Map<string, (rows: Row[], address: string) => Promise<void>>();
  readonly #survivors = new Map<string, SenderOptions["survivesRestore"]>();
  readonly #patient = new Set<string>();
  readonly #destinations = new Map<string, Destination>();

  constructor(options: OutboxOptions) {
    const { db } = options;
    const isWaiting = and(eq(outbox.destination, param("destination")), isNull(outbox.parked));
    this.#options = options;
    this.#queries = {
      add: db
        .insert(outbox)
        .values({ destination: given("destination"), message: given("message") })
        .prepare(),
      next: db
        .select({ id: outbox.id, message: outbox.message })
        .from(outbox)
        .where(and(isWaiting, gt(outbox.id, param("after"))))
        .orderBy(firstBy(outbox.id, BATCH_ROWS))
        .prepare(),
      confirmThrough: db
        .delete(outbox)
        .where(and(isWaiting, lte(outbox.id, param("id"))))
        .prepare(),
      confirm: db
        .delete(outbox)
        .where(sql`${outbox.id} in (select value from json_each(${param("ids")}))`)
        .prepare(),
    };
    const waiting = db.selectDistinct({ name: outbox.destination }).from(outbox).where(isNull(outbox.parked)).all();
    for (const { name } of waiting) this.#destination(name).dueAt = options.now();
  }

  sender<Message>(
    kind: string,
    deliver: Deliver<Message>,
    { survivesRestore, patient = false }: SenderOptions,
  ): OutboxSender<Message> {
    this.#survivors.set(kind, survivesRestore);
    const parse = (rows: Row[]): Message[] => rows.map(({ message }) => JSON.parse(message));
    this.#delivers.set(kind, (rows, address) => deliver(parse(rows), address));
    if (patient) this.#patient.add(`${kind}:`);
    const add = (message: Message, address = "") => this.#add(`${kind}:${address}`, JSON.stringify(message));
    const flush = (address = "") => this.#flush(`${kind}:${address}`);
    return {
      add,
      send: (message, address) => {
        add(message, address);
        void flush(address);
      },
      flush,
      piggyback: (call) => this.#carry(`${kind}:`, (rows) => call(parse(rows))),
    };
  }

  /** When `drainDue` should next be called. While a delivery is in flight this is a watchdog for it. */
  get dueAt(): number {
    const watchdog = this.#options.now() + GATHER_MS * 5;
    let earliest = Infinity;
    for (const { dueAt, draining } of this.#destinations.values()) {
      if (dueAt !== null) earliest = Math.min(earliest, draining ? watchdog : dueAt);
    }
    return earliest;
  }

  problems(): OutboxProblem[] {
    return this.#options.db
      .select({ destination: outbox.destination, rows: count(), refusal: outbox.parked })
      .from(outbox)
      .groupBy(outbox.destination, outbox.parked)
      .all()
      .filter(({ destination, refusal }) => refusal !== null || this.#destination(destination).failures > 0)
      .map((trouble) => ({ ...trouble, destination: trouble.destination.replace(/:$/, "") }));
  }

  /** Call it before the first `await` after a restore, when the outbox would drain. Gives how many rows it dropped. */
  dropAfterRestore(): number {
    const { db } = this.#options;
    const kind = sql<string>`ifnull(${outbox.message} ->> '$.kind', '')`;
    const rows = db
      .select({ id: outbox.id, destination: outbox.destination, kind })
      .from(outbox)
      .where(isNull(outbox.parked))
      .all();
    const dropped = rows.filter((row) => {
      const survives = this.#survivors.get(row.destination.split(":", 1).join()) ?? false;
      return Array.isArray(survives) ? !survives.includes(row.kind) : !survives;
    });
    this.#queries.confirm.run({ ids: JSON.stringify(dropped.map(({ id }) => id)) });
    return dropped.length;
  }

  drainDue(): void {
    const now = this.#options.now();
    for (const [name, destination] of this.#destinations) {
      const { dueAt, draining } = destination;
      if (dueAt === null || dueAt > now || draining) continue;
      const later = this.#patient.has(name) ? this.#putOff(destination) : undefined;
      if (later) destination.dueAt = later;
      else void this.#drain(name, destination);
    }
  }

  /** When to look again, if the owner is busy and there is patience left. */
  #putOff({ patientUntil }: Destination): number | undefined {
    const now = this.#options.now();
    return now < patientUntil && this.#options.isBusy?.() ? Math.min(patientUntil, now + GATHER_MS) : undefined;
  }

  #add(name: string, message: string): void {
    this.#queries.add.run({ destination: name, message });
    const destination = this.#destination(name);
    destination.mayHaveMore = true;
    if (destination.dueAt !== null) return;
    const now = this.#options.now();
    destination.dueAt = now + GATHER_MS;
    destination.patientUntil = now + PATIENCE_MS;
    this.#options.onDue();
  }

  #flush(name: string): Promise<void> {
    const destination = this.#destination(name);
    if (destination.dueAt === null) return Promise.resolve();
    if (!destination.draining) void this.#drain(name, destination);
    return new Promise((resolve) => destination.flushes.push(resolve));
  }

  async #drain(name: string, destination: Destination): Promise<void> {
    const startedAt = this.#options.now();
    destination.draining = true;
    try {
      // This await also lets the transaction that called `flush` commit. No row is carried from here on.
      await Promise.allSettled(destination.carried.keys());
      await this.#sendAll(name, destination);
      destination.failures = 0;
      destination.dueAt = this.#tidy(name, destination, startedAt);
    } catch (error) {
      console.warn({ event: "outbox.retry", destination: name, error: messageOf(error) });
      destination.dueAt = this.#options.now() + retryDelay(destination.failures++);
    } finally {
      destination.draining = false;
      for (const resolve of destination.flushes.splice(0)) resolve();
      this.#options.onDue();
    }
  }

  /** After a delivery. Gives when the destination is next due. */
  #tidy(name: string, destination: Destination, startedAt: number): number | null {
    const now = this.#options.now();
    const { arrivedThrough, dueAt } = destination;
    if (arrivedThrough > 0) {
      const later = dueAt !== null && dueAt > now ? Math.min(dueAt, now + GATHER_MS) : this.#putOff(destination);
      if (later) return later;
      this.#queries.confirmThrough.run({ destination: name, id: arrivedThrough });
      destination.arrivedThrough = 0;
    }
    destination.patientUntil = startedAt + PATIENCE_MS;
    return destination.mayHaveMore ? now + GATHER_MS : null;
  }

  /**
   * A busy agent's outbox is never empty. So a flush does not wait for the rows that came after it, and those gather
   * like any others unless another flush asks for them.
   */
  async #sendAll(name: string, destination: Destination): Promise<void> {
    const { flushes } = destination;
    for (;;) {
      const waiting = this.#waiting(name);
      const rows = nextBatch(waiting, destination);
      const isAll = rows.length === waiting.length && rows.length < BATCH_ROWS;
      destination.mayHaveMore = !isAll;
      if (rows.length === 0) return;
      const served = isAll ? flushes.length : 0;
      await this.#send(name, rows);
      if (isAll && served === flushes.length) return;
      for (const resolve of flushes.splice(0, served)) resolve();
    }
  }

  async #send(name: string, rows: Row[]): Promise<void> {
    const [kind = "", address = ""] = name.split(":");
    const deliver = this.#delivers.get(kind);
    if (!deliver) throw new Error(`This version has no route for ${kind}`);
    try {
      await deliver(rows, address);
      this.#confirm(name, rows, { areOldest: true });
    } catch (error) {
      if (!isHoldfastError(error)) throw error;
      // One bad row must not hold back the rest of its batch.
      for (const row of rows) {
        if (rows.length > 1) await this.#send(name, [row]);
        else this.#park(name, row, error.message);
      }
    }
  }

  async #carry<Result>(name: string, call: (rows: Row[]) => Promise<Result>): Promise<Result> {
    const destination = this.#destination(name);
    destination.takesRides = true;
    // A row has one sender at a time, since its id may be used again once it is confirmed.
    const rows = destination.dueAt === null || destination.draining ? [] : nextBatch(this.#waiting(name), destination);
    if (rows.length === 0) return call([]);
    const areOldest = destination.carried.size === 0;
    const ride = call(rows).then((result) => {
      this.#confirm(name, rows, { areOldest });
      return result;
    });
    destination.carried.set(ride, rows);
    return ride.finally(() => destination.carried.delete(ride));
  }

  #waiting(name: string): Row[] {
    return this.#queries.next.all({ destination: name, after: this.#destination(name).arrivedThrough });
  }

  #confirm(name: string, rows: Row[], { areOldest }: { areOldest: boolean }): void {
    const destination = this.#destination(name);
    const ids = rows.map(({ id }) => id);
    if (destination.takesRides && areOldest) destination.arrivedThrough = Math.max(...ids);
    else this.#queries.confirm.run({ ids: JSON.stringify(ids) });
  }

  #park(destination: string, { id }: Row, reason: string): void {
    this.#options.db.transaction(() => {
      this.#options.db.update(outbox).set({ parked: reason }).where(eq(outbox.id, id)).run();
      this.#options.onParked({ id, destination, reason });
    });
  }

  #destination(name: string): Destination {
    let destination = this.#destinations.get(name);
    if (!destination) {
      destination = {
        dueAt: null,
        patientUntil: 0,
        failures: 0,
        draining: false,
        flushes: [],
        carried: new Map(),
        arrivedThrough: 0,
        takesRides: false,
        mayHaveMore: true,
      };
      this.#destinations.set(name, destination);
    }
    return destination;
  }
}

/** As many of the waiting rows as fit in one message, without those that are riding on a call. */
function nextBatch(waiting: Row[], { carried }: Destination): Row[] {
  const claimed = new Set([...carried.values()].flat().map(({ id }) => id));
  let chars = 0;
  return waiting.filter(({ id, message }, position) => {
    chars += message.length;
    return (position === 0 || chars <= BATCH_CHARS) && !claimed.has(id);
  });
}
