import { messageOf } from "../../../contract/errors.ts";
import type { LedgerEntry } from "../../ledger/entries.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import type { RunRecord, RunState, Step } from "./steps.ts";
import { ledgerRowOf } from "./view.ts";

// Every write to a run goes through here, so that its readers and the ledger are notified.

export function appendStep<Written extends Step>(runtime: Runtime, run: RunState, step: Written) {
  const { db, log, sessions, signals, featureHooks } = runtime;
  const logged = log.append(run, step);
  if (run.record.session !== null) sessions.addSpending(run.record.session, logged, run.steps);

  db.afterCommit(() => {
    signals.step.notify(run.record.id);
    for (const hook of featureHooks) {
      try {
        hook.onStep?.(run, logged);
      } catch (error) {
        // An observer must not keep a run from continuing.
        console.error({ event: "run.observer_failed", run_id: run.record.id, error: messageOf(error) });
      }
    }
  });
  return logged;
}

/** Stores an attempt's work in one transaction, unless the attempt has been aborted. */
export function inAttempt<Result>({ db }: Pick<Runtime, "db">, attempt: Attempt, work: () => Result): Result {
  attempt.signal.throwIfAborted();
  return db.transaction(work);
}

/** Sends the run in its current state to the ledger. */
export function publishRun({ ledger, agent }: Pick<Runtime, "agent" | "ledger">, run: RunState): void {
  ledger.add({ run: ledgerRowOf(run, agent) });
}

/** A run's ledger row is summed from all its steps, so it is computed once per delivery and not for each call. */
export function withUnfinishedRuns(
  { log, agent }: Pick<Runtime, "agent" | "log">,
  entries: LedgerEntry[],
): LedgerEntry[] {
  const ids = new Set(entries.flatMap(({ call }) => call?.run_id ?? []));
  const runs = [...ids].flatMap((id) => (log.unfinished.has(id) && log.load(id)) || []);
  return [...entries, ...runs.map((run) => ({ run: ledgerRowOf(run, agent) }))];
}

export function setStatus(
  runtime: Pick<Runtime, "log" | "signals">,
  run: RunState,
  changes: Pick<RunRecord, "status"> & Partial<Pick<RunRecord, "wakeAt" | "endedAt">>,
): void {
  runtime.log.update(run.record, { wakeAt: null, ...changes });
  runtime.signals.status.notify(run.record.id);
  runtime.signals.urgent.notify(run.record.id);
}

/** Makes a run check again whatever it is waiting for. Harmless if nothing has changed. */
export function wake({ attempts, log, signals, now, scheduleWork }: Runtime, id: string): void {
  const attempt = attempts.get(id);
  const record = log.unfinished.get(id);
  if (attempt) {
    attempt.woken = true;
    signals.wake.notify(id);
  } else if (record?.status === "waiting") {
    log.update(record, { wakeAt: now() });
    scheduleWork();
  }
}

/** Stores one step of an attempt. */
export const appendInAttempt = <Written extends Step>(runtime: Runtime, attempt: Attempt, step: Written) =>
  inAttempt(runtime, attempt, () => appendStep(runtime, attempt.run, step));
