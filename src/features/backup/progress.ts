import { HoldfastError } from "../../contract/errors.ts";
import { NOTHING, sumOf, type Tally } from "../../storage/backup/tally.ts";

const RESTORE = "_restore";
const STORES = "_restore/";
const REQUIRED = ["fleet", "ledger", "blobs"];

export interface Restore {
  /** These two are the backup's. */
  id: string;
  createdAt: string;
  /** The example agent, if it was there. */
  replaces: string[];
  tally: Tally;
  /** Every page has come, and the stores are being opened. */
  opening?: true;
  done?: true;
}

/** How far a restore has come. `Fleet` keeps it, being the first store to be sealed and the last to be opened. */
export class RestoreProgress {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  get unfinished(): Restore | undefined {
    const restore = this.#kv.get<Restore>(RESTORE);
    return restore?.done ? undefined : restore;
  }

  of(id: string): Restore {
    const restore = this.#kv.get<Restore>(RESTORE);
    if (restore?.id === id) return restore;
    throw new HoldfastError("not_found", "No backup with that id is being restored. POST /v1/restore begins it.");
  }

  begin({ id, createdAt, replaces }: Pick<Restore, "id" | "createdAt" | "replaces">): void {
    for (const key of Array.from(this.#kv.list({ prefix: STORES }), ([key]) => key)) this.#kv.delete(key);
    this.#kv.put<Restore>(RESTORE, { id, createdAt, replaces, tally: NOTHING });
  }

  /** Notes that a page is about to be written, or that a store's last one has been. */
  note(id: string, store: string, state: "begun" | "continued" | "whole"): void {
    if (this.of(id).opening) throw new HoldfastError("conflict", "This restore has all of its pages already.");
    if (state !== "begun" && this.#kv.get(STORES + store) === undefined)
      throw new HoldfastError("conflict", `The first page of ${store} has not come. Send its pages in their order.`);
    if (state !== "continued") this.#kv.put(STORES + store, state);
  }

  /** The next stores to open. */
  toOpen(id: string, limit: number): string[] {
    const restore = this.of(id);
    if (!restore.opening) {
      const lacking = REQUIRED.filter((store) => this.#kv.get(STORES + store) === undefined);
      for (const [key, state] of this.#kv.list({ prefix: STORES }))
        if (state !== "whole") lacking.push(key.slice(STORES.length));
      if (lacking.length > 0)
        throw new HoldfastError(
          "conflict",
          `Pages of ${lacking.slice(0, 10).join(", ")} have not come. Send them first.`,
        );
      for (const store of REQUIRED) this.#kv.delete(STORES + store);
      this.#kv.put<Restore>(RESTORE, { ...restore, opening: true });
    }
    return Array.from(this.#kv.list({ prefix: STORES, limit }), ([key]) => key.slice(STORES.length));
  }

  opened(id: string, store: string, tally: Tally): Restore {
    const before = this.of(id);
    const after: Restore = { ...before, tally: sumOf(before.tally, tally), ...(store === "fleet" && { done: true }) };
    this.#kv.delete(STORES + store);
    this.#kv.put(RESTORE, after);
    return after;
  }
}
