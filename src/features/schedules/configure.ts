import { auditEntry } from "../../core/index.ts";
import type { ScheduleSpec } from "./config.ts";
import { GRACE_MS } from "./decide.ts";
import { afterMiss } from "./health.ts";
import type { ScheduleState } from "./schema.ts";
import type { ScheduleStore } from "./store.ts";
import { nextSlot, type Timing } from "./timing.ts";

const INITIAL_STATE = {
  revision: 0,
  paused: false,
  nextAt: null,
  seq: 0,
  pending: [],
  running: [],
  health: "unknown",
  problem: null,
  lastRunId: null,
  lastEndedAt: null,
  lastSuccessAt: null,
} satisfies Partial<ScheduleState>;

/** Syncs the stored schedules with a commit, in its transaction. Only a changed timing moves the next slot. */
export function configure(store: ScheduleStore, specs: Record<string, ScheduleSpec>): void {
  const known = new Map(store.all().map((state) => [state.name, state]));
  for (const state of known.values()) if (!Object.hasOwn(specs, state.name)) store.remove(state);

  for (const [name, { cron, every, at, timezone, overlap }] of Object.entries(specs)) {
    const timing: Timing = { cron, every, at, timezone };
    const before = known.get(name);
    const state = { ...(before ?? INITIAL_STATE), name, timing, overlap };
    if (JSON.stringify(before?.timing) !== JSON.stringify(timing)) store.save(reschedule(store, state));
    else if (before?.overlap !== overlap) store.save(state);
  }
}

function reschedule({ host }: ScheduleStore, state: ScheduleState): ScheduleState {
  if (state.paused) return state;
  const { timing } = state;
  const now = host.now();
  // A slot that is due but not yet taken survives the edit, and a one-off may arrive a moment late.
  const from = Math.min((state.nextAt ?? Infinity) - 1, timing.at === undefined ? now : now - GRACE_MS.max);
  const nextAt = nextSlot(timing, from);
  if (nextAt !== null)
    return state.health === "missed" ? { ...state, nextAt, health: "unknown", problem: null } : { ...state, nextAt };
  const problem = `Its time, ${timing.at}, had passed when it was committed. Change \`at\`, or remove the schedule.`;
  return afterMiss(host, { ...state, nextAt }, now, problem);
}

/** Slots during a pause are dropped, not caught up. */
export function setPaused(store: ScheduleStore, name: string, paused: boolean, actor: string): void {
  const { db, ledger, agent, now } = store.host;
  const state = store.get(name);
  if (state.paused === paused) return;
  db.transaction(() => {
    for (const slot of state.pending) store.recordSlot(name, { ...slot, outcome: "skipped", reason: "It was paused." });
    store.save({ ...state, paused, pending: [], nextAt: paused ? null : nextSlot(state.timing, now()) });
    const action = paused ? "schedule.paused" : "schedule.resumed";
    ledger.add(auditEntry({ actor, action, agent, details: { schedule: name } }, now()));
  });
}
