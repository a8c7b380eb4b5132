import { and, eq, lt, notLike, or, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Database, given } from "../storage/database.ts";
import { chainKey } from "./payers.ts";
import { accounts, closedHolds, type OpenHold, openHolds } from "./schema.ts";

export interface Balance {
  spent: number;
  warned: number;
}

const BALANCES_IN_MEMORY = 20_000;
const param = sql.placeholder;

function prepare(db: Database) {
  const excluded = { spent: sql`excluded.spent`, warned: sql`excluded.warned`, chargedAt: sql`excluded.charged_at` };
  return {
    balance: db
      .select({ spent: accounts.spent, warned: accounts.warned })
      .from(accounts)
      .where(eq(accounts.key, param("key")))
      .prepare(),
    setBalance: db
      .insert(accounts)
      .values({ key: given("key"), spent: given("spent"), warned: given("warned"), chargedAt: given("now") })
      .onConflictDoUpdate({ target: accounts.key, set: excluded })
      .prepare(),
    open: db
      .insert(openHolds)
      .values({ id: param("id"), hold: param("hold"), takenAt: param("now") })
      .prepare(),
    release: db
      .delete(openHolds)
      .where(eq(openHolds.id, param("id")))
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

/** What each account has spent and holds: stored in SQLite, read from memory. It knows nothing of limits. */
export class Balances {
  readonly #db: Database;
  readonly #queries: ReturnType<typeof prepare>;
  readonly #balances = new LRUCache<string, Balance>({ max: BALANCES_IN_MEMORY });
  readonly #open = new Map<string, OpenHold>();
  readonly #held = new Map<string, number>();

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
    let balance = this.#balances.get(key);
    if (!balance) {
      balance = this.#queries.balance.get({ key }) ?? { spent: 0, warned: 0 };
      this.#balances.set(key, balance);
    }
    return balance;
  }

  heldOn(key: string): number {
    return this.#held.get(key) ?? 0;
  }

  openHold(id: string): OpenHold | undefined {
    return this.#open.get(id);
  }

  isClosed(id: string): boolean {
    return this.#queries.buried.get({ id }) !== undefined;
  }

  setBalance(key: string, balance: Balance, now: number): void {
    this.#queries.setBalance.run({ key, ...balance, now });
    this.#balances.set(key, balance);
  }

  open(id: string, hold: OpenHold, now: number): void {
    this.#queries.open.run({ id, hold, now });
    this.#remember(id, hold);
  }

  /** Frees a hold's money, and gives the hold if there was one. */
  release(id: string): OpenHold | undefined {
    const hold = this.#open.get(id);
    if (!hold) return undefined;
    this.#queries.release.run({ id });
    this.#open.delete(id);
    this.#addHeld(hold, -hold.nanos);
    return hold;
  }

  bury(id: string, now: number): void {
    this.#queries.bury.run({ id, now });
  }

  takenBefore(time: number): string[] {
    return this.#db
      .select({ id: openHolds.id })
      .from(openHolds)
      .where(lt(openHolds.takenAt, time))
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
    this.#db.delete(closedHolds).where(lt(closedHolds.closedAt, closedBefore)).run();
    this.#db.delete(accounts).where(isStale).run();
    this.#balances.clear();
  }

  #load(): void {
    for (const memory of [this.#balances, this.#open, this.#held]) memory.clear();
    for (const { id, hold } of this.#db.select().from(openHolds).all()) this.#remember(id, hold);
  }

  #remember(id: string, hold: OpenHold): void {
    this.#open.set(id, hold);
    this.#addHeld(hold, hold.nanos);
  }

  #addHeld(hold: OpenHold, nanos: number): void {
    for (const { key } of hold.accounts) {
      const held = this.heldOn(key) + nanos;
      if (held === 0) this.#held.delete(key);
      else this.#held.set(key, held);
    }
  }
}
