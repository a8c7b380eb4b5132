import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import { DAY_MS } from "../../contract/limits.ts";
import {
  type AgentHost,
  agentMethods,
  fingerprintOf,
  lastOf,
  type RunRequest,
  type StartOptions,
  type Task,
} from "../../core/index.ts";
import { standingTask } from "../goals/index.ts";
import { dreamTask } from "../learning/index.ts";
import type { ScheduleSpec } from "./config.ts";
import { decide } from "./decide.ts";
import { afterMiss, afterRun } from "./health.ts";
import type { ScheduleState } from "./schema.ts";
import { dueAtOf, type ScheduleStore, schedulesOf } from "./store.ts";

/** A slot's key need only outlast a clock that is set back, or a schedule that is removed and added again. */
const KEY_KEPT_MS = DAY_MS;

/** Handles every due slot. A slot is stored as pending and then started with an idempotency key, so it runs once. */
export function fireDue(store: ScheduleStore): void {
  const now = store.host.now();
  if (store.dueAt > now) return;
  for (const { name } of store.all().filter((state) => dueAtOf(state) <= now)) {
    startPending(store, name);
    takeSlot(store, store.get(name), now);
    startPending(store, name);
  }
}

/** Starts a run whatever else the schedule is doing. It counts towards health, and later slots wait for it. */
function fireNow(store: ScheduleStore, name: string, key: string | undefined): string {
  const { db, runs } = store.host;
  const { running } = store.get(name);
  const id = start(store.host, name, { key, fingerprint: fingerprintOf("schedule", name) });
  const isRepeat = key !== undefined && (!runs.unfinished.has(id) || running.some((run) => run.id === id));
  if (!isRepeat) db.transaction(() => addManualRun(store, store.get(name), id));
  return id;
}

/** Records a slot for a run that someone started or retried. Call it in a transaction. */
export function addManualRun(store: ScheduleStore, state: ScheduleState, runId: string): void {
  const seq = state.seq + 1;
  store.recordSlot(state.name, { seq, at: store.host.now(), outcome: "manual", runId });
  store.save({ ...withRun(store.host, state, runId), seq });
}

function takeSlot(store: ScheduleStore, state: ScheduleState, now: number): void {
  const { host } = store;
  const { name, nextAt: at } = state;
  if (at === null || at > now) return;
  const paused = isPaused(host, state);
  const { outcome, reason, missed, nextAt } = decide(state, at, { now, paused });
  const seq = state.seq + 1;
  const pending = outcome === "skipped" ? state.pending : [...state.pending, { seq, at, outcome }];
  // Time spent in a pause does not make a run a stuck one when the pause ends.
  const running = paused ? state.running.map(({ id }) => ({ id, since: now })) : state.running;
  const moved = { ...state, seq, nextAt, pending, running };
  host.db.transaction(() => {
    store.recordSlot(name, { seq, at, outcome: outcome === "skipped" ? outcome : "queued", reason });
    store.save(missed === undefined ? moved : afterMiss(host, moved, at, missed));
  });
}

function startPending(store: ScheduleStore, name: string): void {
  const { host } = store;
  const { pending, running } = store.get(name);
  const [slot, ...later] = pending;
  if (!slot || running.length > 0) return;
  try {
    const key = `schedule/${name}/${slot.at}`;
    const id = start(host, name, { key, fingerprint: null, keyKeptMs: KEY_KEPT_MS, keepIfSkipped: true });
    host.db.transaction(() => {
      store.recordSlot(name, { ...slot, runId: id });
      store.save({ ...withRun(host, store.get(name), id), pending: later });
    });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    const reason = `Its run was refused. ${error.message}`;
    host.db.transaction(() => {
      store.recordSlot(name, { ...slot, outcome: "skipped", reason });
      store.save(afterMiss(host, { ...store.get(name), pending: later }, slot.at, reason));
    });
  }
}

function start(host: Pick<AgentHost, "files" | "runs">, name: string, options: StartOptions): string {
  const spec = host.files.spec.schedules[name];
  if (!spec) throw new HoldfastError("not_found", `agent.yaml no longer has the schedule ${name}.`);
  return host.runs.start(requestFor(name, spec), options);
}

/** The run may have ended already, if its slot's key was known. */
function withRun({ runs, now }: Pick<AgentHost, "runs" | "now">, state: ScheduleState, id: string): ScheduleState {
  if (runs.unfinished.has(id)) return { ...state, running: [...state.running, { id, since: now() }] };
  const ended = runs.get(id);
  return ended ? afterRun(state, ended) : state;
}

/** Whether the agent or the fleet is paused. An object that has just woken knows the fleet's pause only from its runs. */
function isPaused(
  { paused, runs }: Pick<AgentHost, "paused" | "runs">,
  { running: [blocker] }: ScheduleState,
): boolean {
  const run = blocker && runs.unfinished.get(blocker.id)?.status === "waiting" ? runs.get(blocker.id) : undefined;
  return paused() || (run !== undefined && lastOf(run.steps, "run.waiting")?.reason === "paused");
}

export const scheduleMethods = agentMethods("schedules", {
  run: (host, name: string, { key, waitS }: { key: string | undefined; waitS: number }) =>
    host.runs.wait(fireNow(schedulesOf(host), name, key), { waitS, returnOnApproval: true }),
});

/** The request for a slot's run. Nothing else about schedules knows which kind of run that is. */
function requestFor(name: string, schedule: ScheduleSpec): RunRequest {
  const { session, timeout_s, deliver } = schedule;
  return {
    task: taskOf(name, schedule),
    trigger: "cron",
    origin: name,
    session: session ?? null,
    ancestors: [],
    timeoutS: timeout_s,
    deliver,
  };
}

function taskOf(name: string, { input, dream, goal }: ScheduleSpec): Task {
  if (dream) return dreamTask({ ...dream, instructions: input });
  if (goal) return standingTask(input);
  return { kind: "conversation", input: input ?? `It is time for your scheduled work: ${name}.` };
}

/** The schedule that started a run, if one did. */
export const scheduleOf = ({ trigger, origin }: RunRequest): string | undefined =>
  trigger === "cron" ? origin : undefined;
