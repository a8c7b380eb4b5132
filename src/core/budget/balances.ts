import { and, eq, lt, notLike, or, sql } from "drizzle-orm";
import type { Database } from "../../storage/database.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { HoldClose } from "./holds.ts";
import { chainKey } from "./payers.ts";
import { accounts, closedHolds, holds, type OpenHold } from "./schema.ts";

const param = sql.placeholder;

function prepare(db: Database) {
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
    release: db
      .delete(holds)
      .where(eq(holds.id, param("id")))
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

/** What each account has spent and holds. It knows nothing of limits. Call its writes in a transaction. */
export class Balances {
  readonly #db: Database;
  readonly #queries: ReturnType<typeof prepare>;
  readonly #open: Map<string, OpenHold>;
  /** The sum of the open holds on each account. */
  readonly #held: Map<string, number>;

  constructor(db: Database) {
    this.#db = db;
    this.#queries = prepare(db);
    this.#open = new TransactionalMap(db);
    this.#held = new TransactionalMap(db);
    for (const { id, hold } of db.select().from(holds).all()) this.#track(id, hold);
  }

  get openCount(): number {
    return this.#open.size;
  }

  balanceOf(key: string): { spent: number; warned: number } {
    return this.#queries.balance.get({ key }) ?? { spent: 0, warned: 0 };
  }

  heldOn(key: string): number {
    return this.#held.get(key) ?? 0;
  }

  openHold(id: string): OpenHold | undefined {
    return this.#open.get(id);
  }

  isClosed(id: string): boolean {
    return this.#queries.tombstone.get({ id }) !== undefined;
  }

  setWarned(key: string, warned: number, now: number): void {
    this.#queries.add.run({ key, nanos: 0, warned, now });
  }

  open(id: string, hold: OpenHold, now: number): void {
    this.#queries.open.run({ id, hold, now });
    this.#track(id, hold);
  }

  /** Frees a hold's money, so that it can be taken again. Returns the hold if it was open. */
  release(id: string): OpenHold | undefined {
    const hold = this.#open.get(id);
    if (!hold) return undefined;
    this.#queries.release.run({ id });
    this.#open.delete(id);
    this.#addHeld(hold, -hold.nanos);
    return hold;
  }

  /** Charges a hold's accounts, and returns the hold if it was open. Either way its id cannot be taken again. */
  close(id: string, nanos: number, now: number): OpenHold | undefined {
    const hold = this.release(id);
    this.#queries.addTombstone.run({ id, now });
    if (nanos > 0) for (const { key } of hold?.accounts ?? []) this.#queries.add.run({ key, nanos, warned: 0, now });
    return hold;
  }

  /** The open holds that were taken before this time, at their full amounts. */
  takenBefore(time: number): (HoldClose & { hold: OpenHold })[] {
    const rows = this.#db.select().from(holds).where(lt(holds.takenAt, time)).all();
    return rows.map(({ id, hold }) => ({ id, hold, nanos: hold.nanos }));
  }

  /** Deletes old tombstones, and the accounts that nothing will charge again. */
  prune(before: Record<"closed" | "charged" | "chainCharged", number>): void {
    const isOldChainOrNone = or(notLike(accounts.key, chainKey("%")), lt(accounts.chargedAt, before.chainCharged));
    this.#db.delete(closedHolds).where(lt(closedHolds.closedAt, before.closed)).run();
    this.#db
      .delete(accounts)
      .where(and(lt(accounts.chargedAt, before.charged), isOldChainOrNone))
      .run();
  }

  #track(id: string, hold: OpenHold): void {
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
