import { RpcTarget } from "cloudflare:workers";
import agent from "../../../migrations/agent/migrations.js";
import fleet from "../../../migrations/fleet/migrations.js";
import notifier from "../../../migrations/notifier/migrations.js";
import team from "../../../migrations/team/migrations.js";
import type { BackupPage } from "../../contract/backup.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { PASSAGE_TEXT } from "../../core/files/search/search-index.ts";
import { isOpened } from "../../core/object-storage.ts";
import { NOTHING, type Tally } from "../../features/backup/settle.ts";
import { readObject, type VirtualTable } from "../backup/read-object.ts";
import { emptyObject, writeObject } from "../backup/write-object.ts";
import { isSealed, latestFormat, type Migrations, migrateTo, refuseNewer, refuseSealed, setSealed } from "../format.ts";

/** A runner has only entries, and has needed no migration yet. */
const runner: Migrations = { journal: { entries: [] }, migrations: {} };

export const MIGRATIONS = { agent, fleet, notifier, team, runner };
export type ObjectKind = keyof typeof MIGRATIONS;

const VIRTUALS: Partial<Record<ObjectKind, VirtualTable[]>> = { agent: [PASSAGE_TEXT] };

interface Options {
  kind: ObjectKind;
  /** Wires the restored object, and ends its unfinished work. Nothing of it may start before this returns. */
  settle?(): Partial<Tally>;
  /** Follows `settle`, and is repeated if the answer is lost. */
  report?(): Promise<Partial<Tally>>;
}

/** An object's storage, as a backup reads it and a restore writes it. */
export class StoreRpc extends RpcTarget {
  readonly #ctx: DurableObjectState;
  readonly #options: Options;

  constructor(ctx: DurableObjectState, options: Options) {
    super();
    this.#ctx = ctx;
    this.#options = options;
  }

  read(cursor: string | undefined) {
    refuseSealed(this.#ctx.storage.kv);
    return readObject(this.#ctx.storage, VIRTUALS[this.#options.kind] ?? [], cursor);
  }

  /** An object that was at work resets itself, which fails this call. The next finds it at rest. */
  async seal(): Promise<void> {
    const { storage } = this.#ctx;
    setSealed(storage.kv, true);
    await storage.deleteAlarm();
    if (!isOpened(this.#ctx)) return;
    await storage.sync();
    this.#ctx.abort("It starts again for a restore.");
  }

  /** The tables are made as the backup's release had them. Later migrations run when the object is opened. */
  async write(page: BackupPage): Promise<void> {
    const storage = this.#sealedStorage;
    const { kind } = this.#options;
    refuseNewer(`The backup of ${page.store}`, page.format, latestFormat(MIGRATIONS[kind]));
    if (page.first) {
      emptyObject(storage);
      await migrateTo(storage, MIGRATIONS[kind], page.format);
    }
    for (const { name, create } of VIRTUALS[kind] ?? [])
      if (page.tables.some((part) => part.name === name)) storage.sql.exec(create);
    writeObject(storage, page);
  }

  clear(): void {
    emptyObject(this.#sealedStorage);
    setSealed(this.#ctx.storage.kv, false);
  }

  async open(): Promise<Tally> {
    const settled = this.#settle();
    return { ...NOTHING, ...settled, ...(await this.#options.report?.()) };
  }

  #settle(): Partial<Tally> | undefined {
    const { kv } = this.#ctx.storage;
    if (!isSealed(kv)) return undefined;
    setSealed(kv, false);
    try {
      return this.#options.settle?.();
    } catch (error) {
      // The reset also undoes what has been written since the call began.
      this.#ctx.abort(error instanceof Error ? error.stack : undefined);
      throw error;
    }
  }

  get #sealedStorage(): DurableObjectStorage {
    if (isSealed(this.#ctx.storage.kv) && !isOpened(this.#ctx)) return this.#ctx.storage;
    throw new HoldfastError("conflict", "This store is in use. A restore begins with its first page.");
  }
}
