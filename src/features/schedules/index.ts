import { RpcTarget } from "cloudflare:workers";
import type { PageQuery } from "../../contract/fields.ts";
import type { PreviewQuery } from "../../contract/schedules.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import { awaitRun } from "../../core/runs/steps/follow.ts";
import type { RunRequest } from "../../core/runs/steps/steps.ts";
import { lazily } from "../../storage/database.ts";
import { isoTime } from "../../storage/paging.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { configure, setPaused } from "./configure.ts";
import { addManualRun, fireDue, fireNow } from "./fire.ts";
import { afterRun } from "./health.ts";
import { type Beat, heartbeatOf, sendHeartbeat } from "./heartbeat.ts";
import { scheduleOf } from "./request.ts";
import { setTimer } from "./set-timer.ts";
import { ScheduleStore } from "./store.ts";
import { Timers } from "./timers.ts";
import { nextSlots } from "./timing.ts";

export class SchedulesRpc extends RpcTarget {
  readonly #store: ScheduleStore;
  readonly #timers: Timers;

  constructor(store: ScheduleStore, timers: Timers) {
    super();
    this.#store = store;
    this.#timers = timers;
  }

  list(query: PageQuery) {
    return this.#store.list(query);
  }

  listSlots(name: string, query: PageQuery) {
    return this.#store.listSlots(name, query);
  }

  preview(name: string, { from, count }: PreviewQuery) {
    const after = from === undefined ? this.#store.runtime.now() : Date.parse(from);
    return { items: nextSlots(this.#store.get(name).timing, after, count).map(isoTime) };
  }

  run(name: string, { key, waitS }: { key: string | undefined; waitS: number }) {
    return awaitRun(this.#store.runtime, fireNow(this.#store, name, key), { waitS, notForPeople: true });
  }

  setPaused(name: string, paused: boolean, actor: string): void {
    setPaused(this.#store, name, paused, actor);
  }

  listTimers(query: PageQuery) {
    return this.#timers.list(query);
  }

  cancelTimer(id: string): void {
    this.#timers.cancel(id);
  }
}

export function wireSchedules({ runtime, outbox }: Kit): { extension: AgentHooks; rpc: SchedulesRpc } {
  const store = new ScheduleStore(runtime);
  const timers = new Timers(runtime);
  const tool = lazily(() => setTimer(runtime, timers));
  const heartbeats = outbox.sender<Beat>("heartbeat", (beats, name) => sendHeartbeat(runtime, name, beats));
  function stateOf(request: RunRequest) {
    const name = scheduleOf(request);
    return name === undefined ? undefined : store.find(name);
  }

  const hook: AgentHooks = {
    onConfigured({ schedules, builtin_tools }) {
      configure(store, schedules);
      if (!builtin_tools.includes("set_timer")) timers.cancelAll();
    },
    onAccepted({ head, request }) {
      const state = request.retryOf === undefined ? undefined : stateOf(request);
      if (state) addManualRun(store, state, head.id);
    },
    onEnded(run) {
      const state = stateOf(run.request);
      if (!state) return;
      store.save(afterRun(state, run));
      if (run.head.status === "succeeded" && heartbeatOf(runtime, state.name))
        heartbeats.add({ at: runtime.now() }, state.name);
    },
    runDueWork() {
      fireDue(store);
      timers.fireDue();
    },
    dueAt: () => Math.min(store.dueAt, timers.dueAt),
    sequelsOf: (run) => timers.runsSetBy(run),
    eraseRuns: (ids) => timers.cancelSetBy(ids),
    erase() {
      configure(store, {});
      timers.erase();
    },
    tools: ({ builtin_tools }) => (builtin_tools.includes("set_timer") ? [tool()] : []),
  };
  return { extension: hook, rpc: new SchedulesRpc(store, timers) };
}
