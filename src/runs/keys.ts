import { and, eq, gt, lte, sql } from "drizzle-orm";
import { type Clock, type Database, lazily } from "../storage/database.ts";
import { runKeys } from "./schema.ts";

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
      .where(lte(runKeys.expiresAt, param("now")))
      .prepare(),
    add: db.insert(runKeys).values(values).prepare(),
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

  add(row: Row): void {
    this.#queries().expire.run({ now: this.#now() });
    this.#queries().add.run(row);
  }
}
