import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { type AgentHost, fingerprintOf, lastOf, type StartOptions } from "../../core/index.ts";
import { decide } from "./decide.ts";
import { afterMiss, afterRun } from "./health.ts";
import { orderOf } from "./request.ts";
import type { ScheduleState } from "./schema.ts";
import { dueAtOf, type ScheduleStore } from "./store.ts";

/** A slot's key need only outlast a clock that is set back, or a schedule that is removed and added again. */
const KEY_KEPT_MS = DAY_MS;

/** Deals with every slot that is due. A slot is first stored as owed and then started under its key, so it runs once. */
export function fireDue(store: ScheduleStore): void {
  const now = store.host.now();
  if (store.dueAt > now) return;
  for (const { name } of store.all().filter((state) => dueAtOf(state) <= now)) {
    startOwed(store, name);
    takeSlot(store, store.get(name), now);
    startOwed(store, name);
  }
}

/** Starts a run whatever else the schedule is doing. It counts towards health, and later slots wait for it. */
export function fireNow(store: ScheduleStore, name: string, key: string | undefined): string {
  const { db, runs } = store.host;
  const { running } = store.get(name);
  const id = start(store.host, name, { key, fingerprint: fingerprintOf("schedule", name) });
  const isRepeat = key !== undefined && (!runs.unfinished.has(id) || running.some((run) => run.id === id));
  if (!isRepeat) db.transaction(() => addManualRun(store, store.get(name), id));
  return id;
}

/** Gives a slot to a run that someone has started or retried. Call it in a transaction. */
export function addManualRun(store: ScheduleStore, state: ScheduleState, runId: string): void {
  const seq = state.seq + 1;
  store.noteSlot(state.name, { seq, at: store.host.now(), outcome: "manual", runId });
  store.save({ ...withRun(store.host, state, runId), seq });
}

function takeSlot(store: ScheduleStore, state: ScheduleState, now: number): void {
  const { host } = store;
  const { name, nextAt: at } = state;
  if (at === null || at > now) return;
  const held = isHeld(host, state);
  const { outcome, reason, missed, nextAt } = decide(state, at, { now, held });
  const seq = state.seq + 1;
  const owed = outcome === "skipped" ? state.owed : [...state.owed, { seq, at, outcome }];
  // Time spent in a pause does not make a run a stuck one when the pause ends.
  const running = held ? state.running.map(({ id }) => ({ id, since: now })) : state.running;
  const moved = { ...state, seq, nextAt, owed, running };
  host.db.transaction(() => {
    store.noteSlot(name, { seq, at, outcome: outcome === "skipped" ? outcome : "queued", reason });
    store.save(missed === undefined ? moved : afterMiss(host, moved, at, missed));
  });
}

function startOwed(store: ScheduleStore, name: string): void {
  const { host } = store;
  const { owed, running } = store.get(name);
  const [slot, ...later] = owed;
  if (!slot || running.length > 0) return;
  try {
    const id = start(host, name, {
      key: `schedule/${name}/${slot.at}`,

      fingerprint: null,
      keyKeptMs: KEY_KEPT_MS,
      keepIfSkipped: true,
    });
    host.db.transaction(() => {
      store.noteSlot(name, { ...slot, runId: id });
      store.save({ ...withRun(host, store.get(name), id), owed: later });
    });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    const reason = `Its run was refused. ${error.message}`;
    host.db.transaction(() => {
      store.noteSlot(name, { ...slot, outcome: "skipped", reason });
      store.save(afterMiss(host, { ...store.get(name), owed: later }, slot.at, reason));
    });
  }
}

function start(host: AgentHost, name: string, admission: StartOptions): string {
  const spec = host.files.spec.schedules[name];
  if (!spec) throw new HoldfastError("not_found", `agent.yaml no longer has the schedule ${name}.`);
  return host.runs.start(orderOf(name, spec), admission);
}

/** The run may have ended already, if its slot's key was known. */
function withRun({ runs, now }: AgentHost, state: ScheduleState, id: string): ScheduleState {
  if (runs.unfinished.has(id)) return { ...state, running: [...state.running, { id, since: now() }] };
  const ended = runs.get(id);
  return ended ? afterRun(state, ended) : state;
}

/** Whether the agent or the fleet is paused. An object that has just woken knows the fleet's pause only from its runs. */
function isHeld({ paused, runs }: AgentHost, { running: [blocker] }: ScheduleState): boolean {
  const run = blocker && runs.unfinished.get(blocker.id)?.status === "waiting" ? runs.get(blocker.id) : undefined;
  return paused() || (run !== undefined && lastOf(run.steps, "run.waiting")?.reason === "paused");
}
