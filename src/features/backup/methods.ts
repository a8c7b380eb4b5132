import { HoldfastError } from "../../contract/errors.ts";
import { agentMethods, fleetMethods, runs } from "../../core/index.ts";
import { unseal } from "../../storage/backup/object-store.ts";
import { addTallies, EMPTY_TALLY, type Tally } from "../../storage/backup/tally.ts";
import { setSealed } from "../../storage/format.ts";

const RESTORE = "_restore";
const STORES = "_restore/";
const REQUIRED = ["fleet", "ledger", "blobs"];

export interface Restore {
  /** The id and the time of the backup. */
  id: string;
  createdAt: string;
  /** The example agent, if it was there. */
  replaces: string[];
  tally: Tally;
  /** Every page has arrived, and the stores are being opened. */
  opening?: true;
  done?: true;
}

function findRestore(kv: SyncKvStorage, id: string): Restore {
  const restore = kv.get<Restore>(RESTORE);
  if (restore?.id === id) return restore;
  throw new HoldfastError("not_found", "No backup with that id is being restored. POST /v1/restore begins it.");
}

function checkComplete(kv: SyncKvStorage): void {
  const missing = REQUIRED.filter((store) => kv.get(STORES + store) === undefined);
  for (const [key, state] of kv.list({ prefix: STORES })) if (state !== "whole") missing.push(key.slice(STORES.length));
  if (missing.length === 0) return;
  throw new HoldfastError("conflict", `Pages of ${missing.slice(0, 10).join(", ")} are missing. Send them first.`);
}

function recordOpened(kv: SyncKvStorage, id: string, store: string, tally: Tally): Restore {
  const before = findRestore(kv, id);
  const after: Restore = {
    ...before,
    tally: addTallies(before.tally, tally),
    ...(store === "fleet" && { done: true }),
  };
  kv.delete(STORES + store);
  kv.put(RESTORE, after);
  return after;
}

/** Tracks the progress of a restore in `Fleet`, which is the first store to be sealed and the last to be opened. */
export const restoreMethods = fleetMethods("restore", {
  unfinished({ ctx }): Restore | undefined {
    const restore = ctx.storage.kv.get<Restore>(RESTORE);
    return restore?.done ? undefined : restore;
  },

  begin({ ctx }, { id, createdAt, replaces }: Pick<Restore, "id" | "createdAt" | "replaces">): void {
    const { kv } = ctx.storage;
    setSealed(kv, true);
    for (const key of Array.from(kv.list({ prefix: STORES }), ([key]) => key)) kv.delete(key);
    kv.put<Restore>(RESTORE, { id, createdAt, replaces, tally: EMPTY_TALLY });
  },

  /** Records that a page is about to be written, or that a store's last page has been. */
  note({ ctx }, id: string, store: string, state: "begun" | "continued" | "whole"): void {
    const { kv } = ctx.storage;
    if (findRestore(kv, id).opening) throw new HoldfastError("conflict", "This restore has all of its pages already.");
    if (state !== "begun" && kv.get(STORES + store) === undefined)
      throw new HoldfastError("conflict", `The first page of ${store} is missing. Send its pages in order.`);
    if (state !== "continued") kv.put(STORES + store, state);
  },

  /** The next stores to open. */
  toOpen({ ctx }, id: string, limit: number): string[] {
    const { kv } = ctx.storage;
    const restore = findRestore(kv, id);
    if (!restore.opening) {
      checkComplete(kv);
      for (const store of REQUIRED) kv.delete(STORES + store);
      kv.put<Restore>(RESTORE, { ...restore, opening: true });
    }
    return Array.from(kv.list({ prefix: STORES, limit }), ([key]) => key.slice(STORES.length));
  },

  opened: ({ ctx }, id: string, store: string, tally: Tally) => recordOpened(ctx.storage.kv, id, store, tally),

  /** Opens `Fleet` itself and ends the restore, in one transaction. Until then no run can start. */
  finish(fleet, id: string): Restore {
    const { kv } = fleet.ctx.storage;
    const restore = findRestore(kv, id);
    if (restore.done) return restore;
    return unseal(fleet.ctx, () =>
      recordOpened(kv, id, "fleet", { ...EMPTY_TALLY, ...fleet.finishRestore(restore.tally.isTimed) }),
    );
  },
});

export const backupMethods = agentMethods("backup", {
  /** Whether the agent has had one commit and no run, and so holds none of its owner's data. */
  isUntouched: ({ db, files }) => files.tree.head()?.seq === 1 && db.select().from(runs).limit(1).get() === undefined,
});
