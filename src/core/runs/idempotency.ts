import { and, eq, gt, lte, or, sql } from "drizzle-orm";
import canonicalJson from "fast-json-stable-stringify";
import { HoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { type Clock, type Database, lazily } from "../../storage/database.ts";
import { sha256 } from "../../storage/ids.ts";
import { runKeys, runs } from "./steps/schema.ts";

const KEY_KEPT_MS = 7 * DAY_MS;

export interface Idempotency {
  key: string;
  /** From `fingerprintOf`: what must match when the key is repeated. With null, the key alone identifies an event, such as a delivery. */
  fingerprint: string | null;
  /** Seven days by default. */
  keyKeptMs?: number;
  /** The key keeps its run even if a cap skips that run. */
  keepIfSkipped?: boolean;
}

/** Pass what the caller sent, and not the resulting `RunRequest`, which differs once the agent has changed. */
export const fingerprintOf = (...request: unknown[]): string => sha256(canonicalJson(request));

export const keyMismatch = () =>
  new HoldfastError(
    "idempotency_mismatch",
    "This Idempotency-Key was used for a different request. Use a new key, or send the same request.",
  );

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

/** Which run each idempotency key or delivery has started. Keys are stored as hashes. */
export class RunKeys {
  readonly #queries: () => ReturnType<typeof prepare>;
  readonly #now: Clock;

  constructor({ db, now }: { db: Database; now: Clock }) {
    this.#queries = lazily(() => prepare(db));
    this.#now = now;
  }

  /** The run that this key has started. A skipped run did nothing, so its key can be used again. */
  find({ key, fingerprint, keepIfSkipped }: Idempotency): string | undefined {
    const queries = this.#queries();
    const row = queries.find.get({ key: sha256(key), now: this.#now() });
    if (!row || (!keepIfSkipped && queries.status.get({ runId: row.runId })?.status === "skipped")) return undefined;
    if (fingerprint && row.fingerprint !== sha256(fingerprint)) throw keyMismatch();
    return row.runId;
  }

  /** Replaces an earlier use of the key. */
  add({ key, fingerprint, keyKeptMs = KEY_KEPT_MS }: Idempotency, runId: string): void {
    const now = this.#now();
    const row = { key: sha256(key), fingerprint: sha256(fingerprint ?? ""), runId, expiresAt: now + keyKeptMs };
    this.#queries().expire.run({ now, key: row.key });
    this.#queries().add.run(row);
  }
}
