import { and, count, eq, isNull, sql } from "drizzle-orm";
import { isHoldfastError, messageOf } from "../contract/errors.ts";
import type { Clock, Database } from "./database.ts";
import { outbox } from "./outbox-schema.ts";
import { retryDelay } from "./retry.ts";

/** Messages wait this long to be batched, since a delivery costs about the same for one as for fifty. */
const BATCH_DELAY_MS = 400;
/** The longest that low-priority messages wait while the owner is busy. It keeps the ledger less than two seconds behind. */
const LOW_PRIORITY_DELAY_MS = 1400;
/** While a delivery is in flight the owner's alarm is this far off, in case of a crash. */
const WATCHDOG_MS = 2000;
const BATCH_ROWS = 100;
const BATCH_CHARS = 4_000_000;

interface Row {
  id: number;
  message: string;
}

interface OutboxOptions {
  db: Database;
  now: Clock;
  /** Called whenever `dueAt` may have come closer. */
  onDue: () => void;
  /** Whether more messages are sure to follow soon. */
  isBusy?: () => boolean;
  onParked: (row: { id: number; destination: string; reason: string }) => void;
}

/** Sends a batch. Throwing a `HoldfastError` refuses it for good; any other error is retried. */
type Deliver<Message> = (messages: Message[], address: string) => Promise<void>;

interface SenderOptions {
  /**
   * Whether its waiting messages, or those of these kinds, are still sent after a restore. Only a message that brings
   * another store up to date may be: the deployment that was backed up may have acted on any other.
   */
  survivesRestore: boolean | string[];
  /** Nobody acts on its messages, so a busy owner sends them in larger batches. */
  lowPriority?: boolean;
}

/** Sends to one kind of receiver. `address` tells apart receivers of that kind, such as agents. */
export interface OutboxSender<Message> {
  /** Call it in the transaction that makes the message true. */
  add(message: Message, address?: string): void;
  /** The same, for a message that leaves as soon as that transaction is over. */
  send(message: Message, address?: string): void;
  /** Tries now, and resolves when what was waiting has been tried. Never rejects. */
  flush(address?: string): Promise<void>;
  /** Adds the waiting messages to a call that goes to their receiver anyway. Only for messages whose order does not matter. */
  piggyback<Result>(call: (messages: Message[]) => Promise<Result>): Promise<Result>;
}

/** Rows that do not get through: parked with a `refusal`, or else being retried. */
export interface OutboxProblem {
  destination: string;
  rows: number;
  refusal: string | null;
}

/** When to look at one destination's rows. The rows themselves are always read from storage. */
interface Destination {
  /** Null if it has no rows. */
  dueAt: number | null;
  /** When the oldest of its rows began to wait. */
  since: number;
  failures: number;
  draining: boolean;
  /** Resolves each call of `flush` whose rows have yet to be tried, oldest first. */
  flushes: (() => void)[];
  /** The rows that `piggyback` has in flight, by call. */
  inFlight: Map<Promise<unknown>, Row[]>;
}

/** A transactional outbox: messages are stored with a change, and sent in order until their receiver confirms. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #queries;
  readonly #senders = new Map<string, SenderOptions & { deliver(rows: Row[], address: string): Promise<void> }>();
  readonly #destinations = new Map<string, Destination>();

  constructor(options: OutboxOptions) {
    const { db } = options;
    this.#options = options;
    this.#queries = {
      add: db
        .insert(outbox)
        .values({ destination: sql.placeholder("destination"), message: sql.placeholder("message") })
        .prepare(),
      next: db
        .select({ id: outbox.id, message: outbox.message })
        .from(outbox)
        .where(and(eq(outbox.destination, sql.placeholder("destination")), isNull(outbox.parked)))
        .orderBy(outbox.id)
        .limit(BATCH_ROWS)
        .prepare(),
      delete: db
        .delete(outbox)
        .where(sql`${outbox.id} in (select value from json_each(${sql.placeholder("ids")}))`)
        .prepare(),
    };

    const waiting = db.selectDistinct({ name: outbox.destination }).from(outbox).where(isNull(outbox.parked)).all();
    for (const { name } of waiting) this.#destination(name).dueAt = options.now();
  }

  sender<Message>(kind: string, deliver: Deliver<Message>, options: SenderOptions): OutboxSender<Message> {
    const parse = (rows: Row[]): Message[] => rows.map(({ message }) => JSON.parse(message));
    this.#senders.set(kind, { ...options, deliver: (rows, address) => deliver(parse(rows), address) });
    const add = (message: Message, address = "") => this.#add(`${kind}:${address}`, JSON.stringify(message));
    const flush = (address = "") => this.#flush(`${kind}:${address}`);
    return {
      add,
      send: (message, address) => {
        add(message, address);
        this.#options.db.afterCommit(() => void flush(address));
      },
      flush,
      piggyback: (call) => this.#piggyback(`${kind}:`, (rows) => call(parse(rows))),
    };
  }

  /** When `drainDue` should next be called. */
  get dueAt(): number {
    const watchdog = this.#options.now() + WATCHDOG_MS;
    return this.#destinations
      .values()
      .reduce(
        (earliest, { dueAt, draining }) =>
          dueAt === null ? earliest : Math.min(earliest, draining ? watchdog : dueAt),
        Infinity,
      );
  }

  problems(): OutboxProblem[] {
    return this.#options.db
      .select({ destination: outbox.destination, rows: count(), refusal: outbox.parked })
      .from(outbox)
      .groupBy(outbox.destination, outbox.parked)
      .all()
      .filter(({ destination, refusal }) => refusal !== null || this.#destination(destination).failures > 0)
      .map((problem) => ({ ...problem, destination: problem.destination.replace(/:$/, "") }));
  }

  /** Call it before the first `await` after a restore, when the outbox would drain. Returns how many rows it dropped. */
  dropAfterRestore(): number {
    const kind = sql<string>`ifnull(${outbox.message} ->> '$.kind', '')`;
    const rows = this.#options.db
      .select({ id: outbox.id, destination: outbox.destination, kind })
      .from(outbox)
      .where(isNull(outbox.parked))
      .all();
    const dropped = rows.filter((row) => {
      const survives = this.#senderOf(row.destination)?.survivesRestore ?? false;
      return Array.isArray(survives) ? !survives.includes(row.kind) : !survives;
    });
    this.#delete(dropped);
    return dropped.length;
  }

  drainDue(): void {
    const now = this.#options.now();
    for (const [name, destination] of this.#destinations) {
      if (destination.dueAt === null || destination.dueAt > now || destination.draining) continue;
      const latest = destination.since + LOW_PRIORITY_DELAY_MS;
      const canWait = this.#senderOf(name)?.lowPriority && now < latest && this.#options.isBusy?.();
      if (canWait) destination.dueAt = Math.min(latest, now + BATCH_DELAY_MS);
      else void this.#drain(name, destination);
    }
  }

  /** After a rollback the destination is due with no rows, which costs one look. */
  #add(name: string, message: string): void {
    this.#queries.add.run({ destination: name, message });
    const destination = this.#destination(name);
    if (destination.dueAt !== null) return;
    destination.since = this.#options.now();
    destination.dueAt = destination.since + BATCH_DELAY_MS;
    this.#options.onDue();
  }

  #flush(name: string): Promise<void> {
    const destination = this.#destination(name);
    if (destination.dueAt === null) return Promise.resolve();
    if (!destination.draining) void this.#drain(name, destination);
    return new Promise((resolve) => destination.flushes.push(resolve));
  }

  async #drain(name: string, destination: Destination): Promise<void> {
    const { now } = this.#options;
    const startedAt = now();
    destination.draining = true;
    try {
      // This await also lets the transaction that called `flush` commit. No row is piggybacked from here on.
      await Promise.allSettled(destination.inFlight.keys());
      await this.#sendAll(name, destination);
      const hasMore = this.#queries.next.all({ destination: name }).length > 0;
      Object.assign(destination, { failures: 0, since: startedAt, dueAt: hasMore ? now() + BATCH_DELAY_MS : null });
    } catch (error) {
      console.warn({ event: "outbox.retry", destination: name, error: messageOf(error) });
      destination.dueAt = now() + retryDelay(destination.failures++);
    } finally {
      destination.draining = false;
      for (const resolve of destination.flushes.splice(0)) resolve();
      this.#options.onDue();
    }
  }

  /** A busy agent's outbox is never empty, so a flush does not wait for the rows that came after it. */
  async #sendAll(name: string, destination: Destination): Promise<void> {
    const { flushes } = destination;
    for (;;) {
      const waiting = this.#queries.next.all({ destination: name });
      const rows = nextBatch(waiting, destination);
      if (rows.length === 0) return;
      const isAll = rows.length === waiting.length && rows.length < BATCH_ROWS;
      const served = isAll ? flushes.length : 0;
      await this.#send(name, rows);
      if (isAll && served === flushes.length) return;
      for (const resolve of flushes.splice(0, served)) resolve();
    }
  }

  async #send(name: string, rows: Row[]): Promise<void> {
    const sender = this.#senderOf(name);
    if (!sender) throw new Error(`This release has no sender for ${name}`);
    try {
      await sender.deliver(rows, name.split(":")[1] ?? "");
      this.#delete(rows);
    } catch (error) {
      if (!isHoldfastError(error)) throw error;
      // One bad row must not hold back the rest of its batch.
      for (const row of rows) {
        if (rows.length > 1) await this.#send(name, [row]);
        else this.#park(name, row, error.message);
      }
    }
  }

  async #piggyback<Result>(name: string, call: (rows: Row[]) => Promise<Result>): Promise<Result> {
    const destination = this.#destination(name);
    // A row has one sender at a time, since its id may be used again once it is deleted.
    const isAvailable = destination.dueAt !== null && !destination.draining;
    const rows = isAvailable ? nextBatch(this.#queries.next.all({ destination: name }), destination) : [];
    if (rows.length === 0) return call([]);

    const sending = call(rows).then((result) => {
      this.#delete(rows);
      return result;
    });
    destination.inFlight.set(sending, rows);
    return sending.finally(() => destination.inFlight.delete(sending));
  }

  #delete(rows: { id: number }[]): void {
    this.#queries.delete.run({ ids: JSON.stringify(rows.map(({ id }) => id)) });
  }

  #park(destination: string, { id }: Row, reason: string): void {
    this.#options.db.transaction(() => {
      this.#options.db.update(outbox).set({ parked: reason }).where(eq(outbox.id, id)).run();
      this.#options.onParked({ id, destination, reason });
    });
  }

  #senderOf(destination: string) {
    return this.#senders.get(destination.slice(0, destination.indexOf(":")));
  }

  #destination(name: string): Destination {
    const destination = this.#destinations.get(name) ?? {
      dueAt: null,
      since: 0,
      failures: 0,
      draining: false,
      flushes: [],
      inFlight: new Map(),
    };
    this.#destinations.set(name, destination);
    return destination;
  }
}

/** As many of the waiting rows as fit in one message, without those that are in flight. */
function nextBatch(waiting: Row[], { inFlight }: Destination): Row[] {
  const taken = new Set([...inFlight.values()].flat().map(({ id }) => id));
  let chars = 0;
  return waiting.filter(({ id, message }, position) => {
    chars += message.length;
    return (position === 0 || chars <= BATCH_CHARS) && !taken.has(id);
  });
}
