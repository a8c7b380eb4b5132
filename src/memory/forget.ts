import type { Route } from "../ledger/outbox.ts";
import { sessionOwner } from "../runs/privacy.ts";
import { childrenOf } from "../runs/queries.ts";
import { cancelRun } from "../runs/receive.ts";
import type { Runtime } from "../runs/runtime.ts";
import { indexPastRuns } from "./past-runs.ts";

/** A run that a deleted session started in another agent, and whose private files it used there. */
export interface Delegated {
  run: string;
  owner?: string;
}

/** Has the agent that it is addressed to call `forgetDelegate`. */
export type ForgetRoute = Route<Delegated>;

/** Erases a session's search entries and private files, here and wherever it delegated. Call it in a transaction. */
export function forgetSession(runtime: Runtime, others: ForgetRoute, session: string, runIds: string[]): void {
  runtime.vault.index.removeSession(session);
  forgetOwner(runtime, sessionOwner(runtime.agent, session));
  forgetRuns(runtime, others, runIds);
}

/** The run is ended and indexed first, so that nothing of it can turn up afterwards. */
export async function forgetDelegate(
  runtime: Runtime,
  others: ForgetRoute,
  { run: id, owner }: Delegated,
): Promise<void> {
  cancelRun(runtime, id);
  await indexPastRuns(runtime);
  runtime.db.transaction(() => {
    if (owner !== undefined) forgetOwner(runtime, owner);
    forgetRuns(runtime, others, [id]);
  });
}

function forgetRuns(runtime: Runtime, others: ForgetRoute, ids: string[]): void {
  const tree = new Set(ids);
  for (const id of tree) {
    runtime.vault.index.remove(id);
    const run = runtime.log.load(id);
    for (const { start } of childrenOf(run?.steps ?? [])) {
      if (start.agent === runtime.agent) tree.add(start.id);
      else {
        others.add({ run: start.id, owner: run?.order.privateTo }, start.agent);
        void others.flush(start.agent);
      }
    }
  }
}

function forgetOwner({ vault, proposals, texts }: Runtime, owner: string): void {
  vault.forget(owner);
  proposals.forget(owner);
  texts.forget(owner);
}
