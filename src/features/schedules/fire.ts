import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { acceptRun, type StartOptions } from "../../core/runs/accept.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { lastOf } from "../../core/runs/steps/steps.ts";
import { decide } from "./decide.ts";
import { afterMiss, afterRun } from "./health.ts";
import { orderOf } from "./request.ts";
import type { ScheduleState } from "./schema.ts";
import { dueAtOf, type ScheduleStore } from "./store.ts";

/** A slot's key need only outlast a clock that is set back, or a schedule that is removed and added again. */
const KEY_KEPT_MS = DAY_MS;

/** Deals with every slot that is due. A slot is first stored as owed and then started under its key, so it runs once. */
export function fireDue(store: ScheduleStore): void {
  const now = store.runtime.now();
  if (store.dueAt > now) return;
  for (const { name } of store.all().filter((state) => dueAtOf(state) <= now)) {
    startOwed(store, name);
    takeSlot(store, store.get(name), now);
    startOwed(store, name);
  }
}

/** Starts a run whatever else the schedule is doing. It counts towards health, and later slots wait for it. */
export function fireNow(store: ScheduleStore, name: string, key: string | undefined): string {
  const { db, log } = store.runtime;
  const { running } = store.get(name);
  const id = start(store.runtime, name, { key, fingerprint: `schedule/${name}` });
  const isRepeat = key !== undefined && (!log.unfinished.has(id) || running.some((run) => run.id === id));
  if (!isRepeat) db.transaction(() => addManualRun(store, store.get(name), id));
  return id;
}

/** Gives a slot to a run that someone has started or retried. Call it in a transaction. */
export function addManualRun(store: ScheduleStore, state: ScheduleState, runId: string): void {
  const seq = state.seq + 1;
  store.noteSlot(state.name, { seq, at: store.runtime.now(), outcome: "manual", runId });
  store.save({ ...withRun(store.runtime, state, runId), seq });
}

function takeSlot(store: ScheduleStore, state: ScheduleState, now: number): void {
  const { runtime } = store;
  const { name, nextAt: at } = state;
  if (at === null || at > now) return;
  const held = isHeld(runtime, state);
  const { outcome, reason, missed, nextAt } = decide(state, at, { now, held });
  const seq = state.seq + 1;
  const owed = outcome === "skipped" ? state.owed : [...state.owed, { seq, at, outcome }];
  // Time spent in a pause does not make a run a stuck one when the pause ends.
  const running = held ? state.running.map(({ id }) => ({ id, since: now })) : state.running;
  const moved = { ...state, seq, nextAt, owed, running };
  runtime.db.transaction(() => {
    store.noteSlot(name, { seq, at, outcome: outcome === "skipped" ? outcome : "queued", reason });
    store.save(missed === undefined ? moved : afterMiss(runtime, moved, at, missed));
  });
}

function startOwed(store: ScheduleStore, name: string): void {
  const { runtime } = store;
  const { owed, running } = store.get(name);
  const [slot, ...later] = owed;
  if (!slot || running.length > 0) return;
  try {
    const id = start(runtime, name, {
      key: `schedule/${name}/${slot.at}`,
      fingerprint: "",
      keyKeptMs: KEY_KEPT_MS,
      keepIfSkipped: true,
    });
    runtime.db.transaction(() => {
      store.noteSlot(name, { ...slot, runId: id });
      store.save({ ...withRun(runtime, store.get(name), id), owed: later });
    });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    const reason = `Its run was refused. ${error.message}`;
    runtime.db.transaction(() => {
      store.noteSlot(name, { ...slot, outcome: "skipped", reason });
      store.save(afterMiss(runtime, { ...store.get(name), owed: later }, slot.at, reason));
    });
  }
}

function start(runtime: Runtime, name: string, admission: StartOptions): string {
  const spec = runtime.files.spec.schedules[name];
  if (!spec) throw new HoldfastError("not_found", `agent.yaml no longer has the schedule ${name}.`);
  return acceptRun(runtime, orderOf(name, spec), admission);
}

/** The run may have ended already, if its slot's key was known. */
function withRun({ log, now }: Runtime, state: ScheduleState, id: string): ScheduleState {
  if (log.unfinished.has(id)) return { ...state, running: [...state.running, { id, since: now() }] };
  const ended = log.load(id);
  return ended ? afterRun(state, ended) : state;
}

/** Whether the agent or the fleet is paused. An object that has just woken knows the fleet's pause only from its runs. */
function isHeld({ paused, log }: Runtime, { running: [blocker] }: ScheduleState): boolean {
  const run = blocker && log.unfinished.get(blocker.id)?.status === "waiting" ? log.load(blocker.id) : undefined;
  return paused() || (run !== undefined && lastOf(run.steps, "run.waiting")?.reason === "paused");
}
