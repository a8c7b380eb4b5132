import { agentMethods, type FleetHost, fleetMethods, runs } from "../../core/index.ts";
import { unseal } from "../../storage/backup/object-store.ts";
import { NOTHING, type Tally } from "../../storage/backup/tally.ts";
import { setSealed } from "../../storage/format.ts";
import { type Restore, RestoreProgress } from "./progress.ts";

const progressOf = ({ ctx }: FleetHost) => new RestoreProgress(ctx.storage.kv);

export const restoreMethods = fleetMethods("restore", {
  unfinished: (fleet) => progressOf(fleet).unfinished,
  begin(fleet, restore: Parameters<RestoreProgress["begin"]>[0]) {
    setSealed(fleet.ctx.storage.kv, true);
    progressOf(fleet).begin(restore);
  },
  note: (fleet, ...page: Parameters<RestoreProgress["note"]>) => progressOf(fleet).note(...page),
  toOpen: (fleet, id: string, limit: number) => progressOf(fleet).toOpen(id, limit),
  opened: (fleet, id: string, store: string, tally: Tally) => progressOf(fleet).opened(id, store, tally),
  /** Opens `Fleet` itself and ends the restore, both or neither. Until then no run can start. */
  finish(fleet, id: string): Restore {
    const restore = progressOf(fleet).of(id);
    if (restore.done) return restore;
    return unseal(fleet.ctx, () =>
      progressOf(fleet).opened(id, "fleet", { ...NOTHING, ...fleet.settleRestore(restore.tally.isTimed) }),
    );
  },
});

export const backupMethods = agentMethods("backup", {
  /** It has had one commit and no run, so nothing of its owner's is in it. */
  isUntouched: ({ db, files }) => files.tree.head()?.seq === 1 && db.select().from(runs).limit(1).get() === undefined,
});
