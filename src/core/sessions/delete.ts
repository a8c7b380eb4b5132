import { auditEntry } from "../ledger/entries.ts";
import { deleteGrants } from "../runs/approvals/decide.ts";
import { eraseRuns } from "../runs/erase.ts";
import { cancelRun } from "../runs/finish.ts";
import { attachmentsFolder } from "../runs/history/attachments.ts";
import type { Runtime } from "../runs/runtime.ts";
import { findSession } from "./read.ts";

/** Cancels a session's runs and erases its content everywhere. Its accounts and the ledger's figures stay. */
export function deleteSession(runtime: Runtime, name: string, actor: string): void {
  const { db, log, sessions, histories, blobs, ledger, featureHooks, agent, now } = runtime;
  findSession(runtime, name);
  const ids = Array.from(log.recordsOfSession(name), ({ id }) => id);
  db.transaction(() => {
    for (const id of ids) if (log.unfinished.has(id)) cancelRun(runtime, id);
    for (const hook of featureHooks) hook.eraseSession?.(name);
    eraseRuns(runtime, ids);
    deleteGrants(db, name);
    sessions.erase(name);
    runtime.discards.add({ prefix: blobs.keyOf(attachmentsFolder(name)) });
    ledger.add(auditEntry({ actor, action: "session.deleted", agent, details: { runs: ids.length } }, now()));
  });
  histories.clearCache();
}
