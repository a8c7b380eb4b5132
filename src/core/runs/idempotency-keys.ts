import { and, eq, gt, lte, or, sql } from "drizzle-orm";
import { type Clock, type Database, lazily } from "../../storage/database.ts";
import { runKeys, runs } from "./steps/schema.ts";

type Row = typeof runKeys.$inferSelect;

const param = sql.placeholder;

function prepare(db: Database) {
  const values = {
    key: param("key"),
    fingerprint: param("fingerprint"),
    runId: param("runId"),
    expiresAt: param("expiresAt"),
  };
  return {
    find: db
      .select()
      .from(runKeys)
      .where(and(eq(runKeys.key, param("key")), gt(runKeys.expiresAt, param("now"))))
      .prepare(),
    expire: db
      .delete(runKeys)
      .where(or(lte(runKeys.expiresAt, param("now")), eq(runKeys.key, param("key"))))
      .prepare(),
    add: db.insert(runKeys).values(values).prepare(),
    status: db
      .select({ status: runs.status })
      .from(runs)
      .where(eq(runs.id, param("runId")))
      .prepare(),
  };
}

/** Which run each idempotency key or delivery has started. Keys are given as their hashes. */
export class RunKeys {
  readonly #queries: () => ReturnType<typeof prepare>;
  readonly #now: Clock;

  constructor({ db, now }: { db: Database; now: Clock }) {
    this.#queries = lazily(() => prepare(db));
    this.#now = now;
  }

  find(key: string): Row | undefined {
    return this.#queries().find.get({ key, now: this.#now() });
  }

  wasSkipped({ runId }: Row): boolean {
    return this.#queries().status.get({ runId })?.status === "skipped";
  }

  /** Replaces an earlier use of the key. */
  add(row: Row): void {
    this.#queries().expire.run({ now: this.#now(), key: row.key });
    this.#queries().add.run(row);
  }
}
