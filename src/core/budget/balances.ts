import { and, eq, isNotNull, isNull, lt, notLike, or, sql } from "drizzle-orm";
import { type Database, setParam } from "../../storage/database.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { HoldClose } from "./holds.ts";
import { chainKey } from "./payers.ts";
import { accounts, closedHolds, holds, type OpenHold } from "./schema.ts";

/** The sweep posts each minute. A busy fleet posts sooner, since no hold is granted while posting lasts. */
const POST_AFTER = 2048;
const param = sql.placeholder;

type Balance = Record<"spent" | "unposted" | "warned" | "chargedAt", number>;

function prepare(db: Database) {
  const hasId = eq(holds.id, param("id"));
  return {
    balance: db
      .select()
      .from(accounts)
      .where(eq(accounts.key, param("key")))
      .prepare(),
    add: db
      .insert(accounts)
      .values({ key: param("key"), spent: param("nanos"), warned: param("warned"), chargedAt: param("now") })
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
      .values({ id: param("id"), hold: param("hold"), takenAt: param("now") })
      .prepare(),
    release: db.delete(holds).where(hasId).prepare(),
    close: db
      .update(holds)
      .set({ charged: setParam("nanos"), closedAt: setParam("now") })
      .where(hasId)
      .prepare(),
    addTombstone: db
      .insert(closedHolds)
      .values({ id: param("id"), closedAt: param("now") })
      .onConflictDoNothing()
      .prepare(),
    tombstone: db
      .select()
      .from(closedHolds)
      .where(eq(closedHolds.id, param("id")))
      .prepare(),
  };
}

/**
 * What each account has spent and holds. It knows nothing of limits. Call its writes in a transaction.
 * Closing a hold writes only that hold's row. Its charge counts at once, and is posted to the accounts later, with others.
 */
export class Balances {
  readonly #db: Database;
  readonly #queries: ReturnType<typeof prepare>;
  readonly #open: Map<string, OpenHold>;
  /** The sum of the open holds on each account. */
  readonly #held: Map<string, number>;
  /** The closed holds whose charges are not yet posted. */
  readonly #unposted: Map<string, true>;
  /** The accounts that were used since the last posting. `spent` includes `unposted`. */
  readonly #balances: Map<string, Balance>;

  constructor(db: Database) {
    this.#db = db;
    this.#queries = prepare(db);
    this.#open = new TransactionalMap(db);
    this.#held = new TransactionalMap(db);
    this.#unposted = new TransactionalMap(db);
    this.#balances = new TransactionalMap(db);
    for (const { id, hold, charged, closedAt } of db.select().from(holds).all()) {
      if (closedAt === null) this.#track(id, hold);
      else this.#charge(id, hold, charged ?? 0, closedAt);
    }
  }

  get openCount(): number {
    return this.#open.size;
  }

  balanceOf(key: string): Balance {
    const known = this.#balances.get(key);
    if (known) return known;
    const balance = { spent: 0, warned: 0, chargedAt: 0, ...this.#queries.balance.get({ key }), unposted: 0 };
    this.#balances.set(key, balance);
    return balance;
  }

  heldOn(key: string): number {
    return this.#held.get(key) ?? 0;
  }

  openHold(id: string): OpenHold | undefined {
    return this.#open.get(id);
  }

  isClosed(id: string): boolean {
    return this.#unposted.has(id) || this.#queries.tombstone.get({ id }) !== undefined;
  }

  setWarned(key: string, warned: number, now: number): void {
    this.#queries.add.run({ key, nanos: 0, warned, now });
    this.#balances.set(key, { ...this.balanceOf(key), warned });
  }

  open(id: string, hold: OpenHold, now: number): void {
    this.#queries.open.run({ id, hold, now });
    this.#track(id, hold);
  }

  /** Frees a hold's money, so that it can be taken again. */
  release(id: string): void {
    if (this.#untrack(id)) this.#queries.release.run({ id });
  }

  /** Charges a hold's accounts, and returns the hold if it was open. Either way its id cannot be taken again. */
  close(id: string, nanos: number, now: number): OpenHold | undefined {
    const hold = this.#untrack(id);
    if (!hold) {
      this.#queries.addTombstone.run({ id, now });
      return undefined;
    }
    this.#queries.close.run({ id, nanos, now });
    this.#charge(id, hold, nanos, now);
    if (this.#unposted.size >= POST_AFTER) this.post();
    return hold;
  }

  /** Moves the charges of closed holds into the accounts, and leaves tombstones for them. No balance changes. */
  post(): void {
    for (const [key, { unposted, chargedAt }] of this.#balances) {
      if (unposted > 0) this.#queries.add.run({ key, nanos: unposted, warned: 0, now: chargedAt });
    }
    const isClosed = isNotNull(holds.closedAt);
    const tombstones = sql`select ${holds.id}, ${holds.closedAt} from ${holds} where ${isClosed}`;
    this.#db.insert(closedHolds).select(tombstones).onConflictDoNothing().run();
    this.#db.delete(holds).where(isClosed).run();
    this.#unposted.clear();
    this.#balances.clear();
  }

  /** The open holds that were taken before this time, at their full amounts. */
  takenBefore(time: number): (HoldClose & { hold: OpenHold })[] {
    const isDue = and(isNull(holds.closedAt), lt(holds.takenAt, time));
    const rows = this.#db.select().from(holds).where(isDue).all();
    return rows.map(({ id, hold }) => ({ id, hold, nanos: hold.nanos }));
  }

  /** Deletes old tombstones, and the accounts that nothing will charge again. */
  prune(before: Record<"closed" | "charged" | "chainCharged", number>): void {
    const isOldChainOrNone = or(notLike(accounts.key, chainKey("%")), lt(accounts.chargedAt, before.chainCharged));
    const isStale = and(lt(accounts.chargedAt, before.charged), isOldChainOrNone);
    this.post();
    this.#db.delete(closedHolds).where(lt(closedHolds.closedAt, before.closed)).run();
    this.#db.delete(accounts).where(isStale).run();
  }

  #charge(id: string, hold: OpenHold, nanos: number, now: number): void {
    this.#unposted.set(id, true);
    for (const { key } of nanos === 0 ? [] : hold.accounts) {
      const { spent, unposted, warned, chargedAt } = this.balanceOf(key);
      const sums = { spent: spent + nanos, unposted: unposted + nanos };
      this.#balances.set(key, { ...sums, warned, chargedAt: Math.max(chargedAt, now) });
    }
  }

  #track(id: string, hold: OpenHold): void {
    this.#open.set(id, hold);
    this.#addHeld(hold, hold.nanos);
  }

  #untrack(id: string): OpenHold | undefined {
    const hold = this.#open.get(id);
    this.#open.delete(id);
    if (hold) this.#addHeld(hold, -hold.nanos);
    return hold;
  }

  #addHeld(hold: OpenHold, nanos: number): void {
    for (const { key } of hold.accounts) {
      const held = this.heldOn(key) + nanos;
      if (held === 0) this.#held.delete(key);
      else this.#held.set(key, held);
    }
  }
}
