import type { AgentHooks, AgentHost, RunRequest } from "../../core/index.ts";
import { configure } from "./configure.ts";
import { addManualRun, fireDue } from "./fire.ts";
import { afterRun } from "./health.ts";
import { type Beat, heartbeatOf, sendHeartbeat } from "./heartbeat.ts";
import { scheduleOf } from "./request.ts";
import { schedulesOf } from "./store.ts";
import { timersOf } from "./timers.ts";

export function scheduleHooks(host: AgentHost): AgentHooks {
  const store = schedulesOf(host);
  const timers = timersOf(host);
  const heartbeats = host.outbox.sender<Beat>("heartbeat", (beats, name) => sendHeartbeat(host, name, beats), {
    survivesRestore: false,
  });

  function stateOf(request: RunRequest) {
    const name = scheduleOf(request);
    return name === undefined ? undefined : store.find(name);
  }

  return {
    triggers: {
      cron: { alertsIfSkipped: true, destinations: (spec) => spec.schedules },
      timer: { alertsIfSkipped: true, destinations: (spec) => ({ "": spec.timers }) },
    },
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
      if (run.head.status === "succeeded" && heartbeatOf(host, state.name))
        heartbeats.add({ at: host.now() }, state.name);
    },
    runDueWork() {
      fireDue(store);
      timers.fireDue();
    },
    dueAt: () => Math.min(store.dueAt, timers.dueAt),
    followUpsOf: (run) => timers.runsSetBy(run),
    eraseRuns: (ids) => timers.cancelSetBy(ids),
    erase() {
      configure(store, {});
      timers.erase();
    },
  };
}
