import { and, eq, inArray, isNull, not, sql } from "drizzle-orm";
import { type AgentParts, register } from "../../core/agent/lifecycle.ts";
import { approvals, runs } from "../../core/ledger/schema.ts";
import type { Ledger } from "../../core/ledger/write.ts";
import { endRun } from "../../core/runs/finish.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { runs as ownRuns } from "../../core/runs/steps/schema.ts";
import type { Database } from "../../storage/database.ts";
import { outbox } from "../../storage/outbox-schema.ts";
import { chainRuns, deliveries, lanes } from "../teams/object-schema.ts";

// The deployment that was backed up went on working. Whatever the backup has as still to do may have been done there,
// so a restore does none of it.

export interface Tally {
  cancelledRuns: number;
  droppedMessages: number;
  chargedNanos: number;
  /** Something is set to start by the clock. */
  isTimed: boolean;
}

export const NOTHING: Tally = { cancelledRuns: 0, droppedMessages: 0, chargedNanos: 0, isTimed: false };

export const sumOf = (a: Tally, b: Tally): Tally => ({
  cancelledRuns: a.cancelledRuns + b.cancelledRuns,
  droppedMessages: a.droppedMessages + b.droppedMessages,
  chargedNanos: a.chargedNanos + b.chargedNanos,
  isTimed: a.isTimed || b.isTimed,
});

const RESTORED = {
  code: "cancelled",
  message:
    "The run was cancelled by a restore: the deployment that the backup came from may have done it. Start it again if it is still wanted.",
  details: { cause: "restore" },
} as const;

/** These only bring another store up to date. What is named in neither list might start work or leave the deployment. */
const INWARD_ROUTES = ["ledger", "fleet", "blobs", "purge", "index", "journal", "register", "membership"];
const INWARD_KINDS = [
  "cancel",
  "erase",
  "report",
  "refresh",
  "agent-deleted",
  "redact",
  "link",
  "unlink",
  "chain-reached",
  "chain-stopped",
  "configured",
  "erased",
  "runs-erased",
];

/** Call it before the first `await`, after which the outbox would drain. Gives how many rows it dropped. */
export function dropOutward(db: Database): number {
  const route = sql`substr(${outbox.destination}, 1, instr(${outbox.destination}, ':') - 1)`;
  const kind = sql`ifnull(${outbox.message} ->> '$.kind', '')`;
  const outward = and(isNull(outbox.parked), not(inArray(route, INWARD_ROUTES)), not(inArray(kind, INWARD_KINDS)));
  return db.delete(outbox).where(outward).returning({ id: outbox.id }).all().length;
}

/** Slots and timers that have come due since are started and cancelled too, so that each shows among the runs. */
export function settleAgent(agent: AgentParts): Partial<Tally> {
  const { runtime, profile } = agent;
  const { db, log, files, hooks, now } = runtime;
  const droppedMessages = dropOutward(db);
  let cancelledRuns = 0;
  for (;;) {
    if (files.exists) for (const hook of hooks) hook.runDueWork?.();
    if (log.unfinished.size === 0) break;
    for (const head of [...log.unfinished.values()]) {
      endRun(runtime, log.read(head), { status: "cancelled", error: RESTORED });
      cancelledRuns++;
    }
  }
  // `Fleet` was copied later, and may have a later revision of the caps than this agent's files.
  profile.update({ revision: Math.max(profile.current.revision, now()) });
  if (files.exists) register(agent, files.spec);
  dropOutward(db);
  runtime.scheduleWork();
  return { cancelledRuns, droppedMessages };
}

export const isTimed = ({ runtime: { files, hooks } }: AgentParts): boolean =>
  files.exists && hooks.some((one) => !one.beforeFirstCommit && Number.isFinite(one.dueAt?.()));

/** It has had one commit and no run, so nothing of its owner's is in it. */
export const isUntouched = ({ db, files }: Runtime): boolean =>
  files.tree.head()?.seq === 1 && db.select().from(ownRuns).limit(1).get() === undefined;

/** The messages stay in their channels' logs. */
export function settleTeam(db: Database): Partial<Tally> {
  const owed = db.delete(deliveries).returning({ message: deliveries.message }).all().length;
  db.delete(lanes).run();
  db.update(chainRuns).set({ status: "cancelled" }).where(eq(chainRuns.status, "running")).run();
  return { droppedMessages: owed + dropOutward(db) };
}

/** The ledger was copied after the agents, so it may list work that they do not have. What they say still counts. */
export async function settleLedger(ledger: Ledger, now: number): Promise<void> {
  await ledger.batch([
    ledger
      .update(runs)
      .set({ status: "cancelled", error: RESTORED, ended_at: now, revision: -1 })
      .where(inArray(runs.status, ["queued", "running", "waiting"])),
    ledger
      .update(approvals)
      .set({ status: "void", approval: sql`json_set(${approvals.approval}, '$.status', 'void')`, revision: -1 })
      .where(eq(approvals.status, "pending")),
  ]);
}
