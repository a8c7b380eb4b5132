import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { ForkRequest, Session } from "../../contract/sessions.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { attachmentBlob } from "../runs/history/attachments.ts";
import { sessionOwner } from "../runs/privacy.ts";
import type { Runtime } from "../runs/runtime.ts";
import type { RunRecord } from "../runs/steps/steps.ts";
import { findSession, type SessionDeps, sessionView } from "./read.ts";

/** A fork has copies of the runs and their attachments, so either session can be deleted and leave the other intact. */
export async function forkSession(runtime: Runtime, from: string, request: ForkRequest): Promise<Session> {
  const { db, log, blobs, sessions, agent } = runtime;
  const records = runsToCopy(runtime, from, request);
  for (const attached of attachmentsToCopy(runtime, records)) {
    const bytes = await blobs.get(attachmentBlob(from, attached));
    if (bytes) await blobs.putOnce(attachmentBlob(request.name, attached), bytes);
  }

  return db.transaction(() => {
    // Either session may have been created or deleted while the attachments were copied.
    const copied =
      records.length === 0 ? [] : runsToCopy(runtime, from, { ...request, after_run_id: records.at(-1)?.id });
    const owner = sessionOwner(agent, request.name);
    for (const record of copied) log.copy(record, { id: ownedId(agent, randomId()), session: request.name, owner });
    const fields = { settings: sessions.settingsOf(from), forkedFrom: from, runCount: copied.length };
    return sessionView(runtime, sessions.save(request.name, fields));
  });
}

function attachmentsToCopy({ log }: Pick<Runtime, "log">, records: RunRecord[]) {
  const all = records.flatMap((record) => {
    const { task } = log.requestOf(record);
    return (task.kind === "conversation" && task.attachments) || [];
  });
  const distinct = new Map(all.map((attached) => [attached.hash, attached]));
  if (distinct.size <= LIMITS.forkedAttachments) return distinct.values();
  const message = `A fork copies at most ${LIMITS.forkedAttachments} attachments. Give an earlier after_run_id.`;
  throw new HoldfastError("too_large", message);
}

/** Oldest first. */
function runsToCopy(runtime: SessionDeps, from: string, { name, after_run_id: lastId }: ForkRequest): RunRecord[] {
  const { log, sessions } = runtime;
  findSession(runtime, from);
  if (sessions.find(name))
    throw new HoldfastError("conflict", "name: there is such a session already. Choose another name.");
  const last = lastId === undefined ? undefined : log.load(lastId)?.record;
  if (lastId !== undefined && last?.session !== from)
    throw new HoldfastError("not_found", "after_run_id: the session has no run with that id.");
  const working = log.queue.firstOf(from);
  if (last && working && working.seq <= last.seq)
    throw new HoldfastError("conflict", `Run ${working.id} has not ended. Wait for it, or fork after an earlier run.`);

  const before = last ? last.seq + 1 : working?.seq;
  const records = log
    .recordsOfSession(from, { before })
    .take(LIMITS.forkedRuns + 1)
    .toArray();
  if (records.length <= LIMITS.forkedRuns) return records.reverse();
  throw new HoldfastError(
    "too_large",
    `A fork copies at most ${LIMITS.forkedRuns} runs. Give an earlier after_run_id.`,
  );
}
