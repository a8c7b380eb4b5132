import { and, eq, isNotNull, isNull, lt, notLike, or, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Database, given } from "../../storage/database.ts";
import { chainKey } from "./payers.ts";
import { accounts, closedHolds, holds, type OpenHold } from "./schema.ts";

export interface Balance {
  spent: number;
  warned: number;
}

const BALANCES_IN_MEMORY = 20_000;
/** The sweep posts each minute. A busy fleet does not wait for it, since no hold is granted while it lasts. */
const POST_AFTER = 2048;
const param = sql.placeholder;

function prepare(db: Database) {
  const isIt = eq(holds.id, given("id"));
  return {
    balance: db
      .select({ spent: accounts.spent, warned: accounts.warned })
      .from(accounts)
      .where(eq(accounts.key, param("key")))
      .prepare(),
    add: db
      .insert(accounts)
      .values({ key: given("key"), spent: given("nanos"), warned: given("warned"), chargedAt: given("at") })
      .onConflictDoUpdate({
        target: accounts.key,
        set: {
          spent: sql`spent + excluded.spent`,
          warned: sql`max(warned, excluded.warned)`,
          chargedAt: sql`max(charged_at, excluded.charged_at)`,
        },
      })
      .prepare(),
    open: db
      .insert(holds)
      .values({ id: given("id"), hold: param("hold"), takenAt: given("now") })
      .prepare(),
    release: db.delete(holds).where(isIt).prepare(),
    settle: db
      .update(holds)
      .set({ charged: given("nanos"), closedAt: given("now") })
      .where(isIt)
      .prepare(),
    bury: db
      .insert(closedHolds)
      .values({ id: given("id"), closedAt: given("now") })
      .onConflictDoNothing()
      .prepare(),
    buried: db
      .select({ id: closedHolds.id })
      .from(closedHolds)
      .where(eq(closedHolds.id, param("id")))
      .prepare(),
  };
}

/**
 * What each account has spent and holds: stored in SQLite, read from memory. It knows nothing of limits.
 * Closing a hold writes only that hold's row. Its charge counts at once, and is posted to the accounts later, with others.
 */
export class Balances {
  readonly #db: Database;
  readonly #queries: ReturnType<typeof prepare>;
  readonly #posted = new LRUCache<string, Balance>({ max: BALANCES_IN_MEMORY });
  readonly #open = new Map<string, OpenHold>();
  readonly #held = new Map<string, number>();
  /** The holds that are closed and not yet posted, and what they add to each account. */
  readonly #settled = new Set<string>();
  readonly #unposted = new Map<string, { nanos: number; at: number }>();

  constructor(db: Database) {
    this.#db = db;
    this.#queries = prepare(db);
    this.#load();
  }

  /** Runs a change as one transaction. If it fails, memory is rolled back with the database. */
  change<Result>(work: () => Result): Result {
    try {
      return this.#db.transaction(work);
    } catch (error) {
      this.#load();
      throw error;
    }
  }

  get openCount(): number {
    return this.#open.size;
  }

  balanceOf(key: string): Balance {
    let posted = this.#posted.get(key);
    if (!posted) {
      posted = this.#queries.balance.get({ key }) ?? { spent: 0, warned: 0 };
      this.#posted.set(key, posted);
    }
    return { spent: posted.spent + (this.#unposted.get(key)?.nanos ?? 0), warned: posted.warned };
  }

  heldOn(key: string): number {
    return this.#held.get(key) ?? 0;
  }

  openHold(id: string): OpenHold | undefined {
    return this.#open.get(id);
  }

  isClosed(id: string): boolean {
    return this.#settled.has(id) || this.#queries.buried.get({ id }) !== undefined;
  }

  setWarned(key: string, warned: number, now: number): void {
    this.#queries.add.run({ key, nanos: 0, warned, at: now });
    this.#posted.delete(key);
  }

  open(id: string, hold: OpenHold, now: number): void {
    this.#queries.open.run({ id, hold, now });
    this.#remember(id, hold);
  }

  /** Frees a hold's money, so that it can be taken again. */
  release(id: string): void {
    if (this.#free(id)) this.#queries.release.run({ id });
  }

  /** Charges a hold's accounts, and gives the hold if it was open. Either way its id cannot be taken again. */
  close(id: string, nanos: number, now: number): OpenHold | undefined {
    const hold = this.#free(id);
    if (hold) {
      this.#queries.settle.run({ id, nanos, now });
      this.#count(id, hold, nanos, now);
      if (this.#settled.size >= POST_AFTER) this.post();
    } else if (!this.#settled.has(id)) {
      this.#queries.bury.run({ id, now });
    }
    return hold;
  }

  /** Moves the charges of closed holds into the accounts, and leaves tombstones for them. No balance changes. */
  post(): void {
    if (this.#settled.size === 0) return;
    for (const [key, { nanos, at }] of this.#unposted) {
      this.#queries.add.run({ key, nanos, warned: 0, at });
      this.#posted.delete(key);
    }
    const isSettled = isNotNull(holds.closedAt);
    const tombstones = sql`select ${holds.id}, ${holds.closedAt} from ${holds} where ${isSettled}`;
    this.#db.insert(closedHolds).select(tombstones).onConflictDoNothing().run();
    this.#db.delete(holds).where(isSettled).run();
    this.#settled.clear();
    this.#unposted.clear();
  }

  takenBefore(time: number): string[] {
    return this.#db
      .select({ id: holds.id })
      .from(holds)
      .where(and(isNull(holds.closedAt), lt(holds.takenAt, time)))
      .all()
      .map(({ id }) => id);
  }

  forget({
    closedBefore,
    chargedBefore,
    chainsChargedBefore,
  }: Record<"closedBefore" | "chargedBefore" | "chainsChargedBefore", number>): void {
    const isNoChain = notLike(accounts.key, chainKey("%"));
    const isStale = and(
      lt(accounts.chargedAt, chargedBefore),
      or(isNoChain, lt(accounts.chargedAt, chainsChargedBefore)),
    );
    this.post();
    this.#db.delete(closedHolds).where(lt(closedHolds.closedAt, closedBefore)).run();
    this.#db.delete(accounts).where(isStale).run();
    this.#posted.clear();
  }

  #load(): void {
    for (const memory of [this.#posted, this.#open, this.#held, this.#settled, this.#unposted]) memory.clear();
    for (const { id, hold, charged, closedAt } of this.#db.select().from(holds).all()) {
      if (closedAt === null) this.#remember(id, hold);
      else this.#count(id, hold, charged ?? 0, closedAt);
    }
  }

  #remember(id: string, hold: OpenHold): void {
    this.#open.set(id, hold);
    this.#addHeld(hold, hold.nanos);
  }

  #free(id: string): OpenHold | undefined {
    const hold = this.#open.get(id);
    this.#open.delete(id);
    if (hold) this.#addHeld(hold, -hold.nanos);
    return hold;
  }

  #count(id: string, hold: OpenHold, nanos: number, at: number): void {
    this.#settled.add(id);
    for (const { key } of nanos === 0 ? [] : hold.accounts) {
      const before = this.#unposted.get(key) ?? { nanos: 0, at };
      this.#unposted.set(key, { nanos: before.nanos + nanos, at: Math.max(before.at, at) });
    }
  }

  #addHeld(hold: OpenHold, nanos: number): void {
    for (const { key } of hold.accounts) {
      const held = this.heldOn(key) + nanos;
      if (held === 0) this.#held.delete(key);
      else this.#held.set(key, held);
    }
  }
}
