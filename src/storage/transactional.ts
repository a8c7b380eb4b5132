import type { Database } from "./database.ts";

// State in memory that takes part in the database's transactions.

/** A map whose changes are undone if their transaction rolls back. */
export class TransactionalMap<Key, Value> extends Map<Key, Value> {
  readonly #db: Database;

  constructor(db: Database) {
    super();
    this.#db = db;
  }

  override set(key: Key, value: Value): this {
    this.#undoLater(key);
    return super.set(key, value);
  }

  override delete(key: Key): boolean {
    this.#undoLater(key);
    return super.delete(key);
  }

  override clear(): void {
    for (const key of this.keys()) this.delete(key);
  }

  #undoLater(key: Key): void {
    const before = this.get(key);
    this.#db.onRollback(() => (before === undefined ? super.delete(key) : super.set(key, before)));
  }
}

/** One entry of an object's key-value storage, which is read only once. */
export class StoredValue<Value> {
  readonly #db: Database;
  readonly #kv: SyncKvStorage;
  readonly #key: string;
  #value: Value;

  /** `read` turns what is stored, if anything, into the value. */
  constructor(
    { db, kv }: { db: Database; kv: SyncKvStorage },
    key: string,
    read: (stored: Value | undefined) => Value,
  ) {
    this.#db = db;
    this.#kv = kv;
    this.#key = key;
    this.#value = read(kv.get<Value>(key));
  }

  get(): Value {
    return this.#value;
  }

  set(value: Value): void {
    const before = this.#value;
    this.#kv.put(this.#key, value);
    this.#value = value;
    this.#db.onRollback(() => {
      this.#value = before;
    });
  }
}
