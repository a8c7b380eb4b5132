import { RpcTarget } from "cloudflare:workers";
import { setSealed } from "../../storage/format.ts";
import { type Restore, RestoreProgress } from "../backup/progress.ts";
import { NOTHING, type Tally } from "../backup/settle.ts";

/** `Fleet`'s record of a restore. */
export class RestoreRpc extends RpcTarget {
  readonly #ctx: DurableObjectState;
  readonly #progress: RestoreProgress;
  readonly #settleFleet: (pause: boolean) => Partial<Tally>;

  constructor(ctx: DurableObjectState, settleFleet: (pause: boolean) => Partial<Tally>) {
    super();
    this.#ctx = ctx;
    this.#progress = new RestoreProgress(ctx.storage.kv);
    this.#settleFleet = settleFleet;
  }

  unfinished() {
    return this.#progress.unfinished;
  }

  begin(restore: Parameters<RestoreProgress["begin"]>[0]): void {
    setSealed(this.#ctx.storage.kv, true);
    this.#progress.begin(restore);
  }

  note(...page: Parameters<RestoreProgress["note"]>): void {
    this.#progress.note(...page);
  }

  toOpen(id: string, limit: number) {
    return this.#progress.toOpen(id, limit);
  }

  opened(id: string, store: string, tally: Tally): Restore {
    return this.#progress.opened(id, store, tally);
  }

  /** Opens `Fleet` itself and ends the restore, both or neither. Until then no run can start. */
  finish(id: string): Restore {
    const restore = this.#progress.of(id);
    if (restore.done) return restore;
    try {
      setSealed(this.#ctx.storage.kv, false);
      return this.opened(id, "fleet", { ...NOTHING, ...this.#settleFleet(restore.tally.isTimed) });
    } catch (error) {
      // The reset also undoes what has been written since the call began.
      this.#ctx.abort(error instanceof Error ? error.stack : undefined);
      throw error;
    }
  }
}
