import type { BackupPage } from "../../contract/backup.ts";
import { HoldfastError } from "../../contract/errors.ts";
import {
  assertKnownFormat,
  assertNotSealed,
  isSealed,
  latestFormat,
  type Migrations,
  migrateTo,
  setSealed,
} from "../format.ts";
import { readObject, type VirtualTable } from "./read-object.ts";
import { EMPTY_TALLY, type Tally } from "./tally.ts";
import { emptyObject, writeObject } from "./write-object.ts";

interface Options {
  ctx: DurableObjectState;
  migrations: Migrations;
  virtualTables?: VirtualTable[];
  /** Opens the restored object, and ends its unfinished work. Nothing of it may start before this returns. */
  settle?(): Partial<Tally>;
  /** Follows `settle`, and is repeated if the answer is lost. */
  report?(): Promise<Partial<Tally>>;
}

const opened = new WeakSet<DurableObjectState>();

/** Notes that the object has some of its storage in memory, and may have work under way. */
export const markOpened = (ctx: DurableObjectState): void => void opened.add(ctx);

export type ObjectStore = ReturnType<typeof objectStore>;

/** An object's storage, as a backup reads it and a restore writes it. */
export function objectStore({ ctx, migrations, virtualTables = [], settle, report }: Options) {
  const { storage } = ctx;
  function checkSealed(): void {
    if (!isSealed(storage.kv) || opened.has(ctx))
      throw new HoldfastError("conflict", "This store is in use. A restore begins with its first page.");
  }

  return {
    read(cursor: string | undefined) {
      assertNotSealed(storage.kv);
      return readObject(storage, virtualTables, cursor);
    },

    /** An object that was at work resets itself, which fails this call. The next call finds it idle. */
    async seal(): Promise<void> {
      setSealed(storage.kv, true);
      await storage.deleteAlarm();
      if (!opened.has(ctx)) return;
      await storage.sync();
      ctx.abort("It starts again for a restore.");
    },

    /** The tables are made as the backup's release had them. Later migrations run when the object is opened. */
    async write(page: BackupPage): Promise<void> {
      checkSealed();
      assertKnownFormat(`The backup of ${page.store}`, page.format, latestFormat(migrations));
      if (page.first) {
        emptyObject(storage);
        await migrateTo(storage, migrations, page.format);
      }
      for (const { name, create } of virtualTables)
        if (page.tables.some((part) => part.name === name)) storage.sql.exec(create);
      writeObject(storage, page);
    },

    clear(): void {
      checkSealed();
      emptyObject(storage);
      setSealed(storage.kv, false);
    },

    async open(): Promise<Tally> {
      const settled = isSealed(storage.kv) ? unseal(ctx, () => settle?.()) : undefined;
      return { ...EMPTY_TALLY, ...settled, ...(await report?.()) };
    },
  };
}

/** Unseals an object and does `work`, both or neither. */
export function unseal<Result>(ctx: DurableObjectState, work: () => Result): Result {
  try {
    setSealed(ctx.storage.kv, false);
    return work();
  } catch (error) {
    // The reset also undoes what has been written since the call began.
    ctx.abort(error instanceof Error ? error.stack : undefined);
    throw error;
  }
}
