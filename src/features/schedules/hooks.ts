import { fillSecrets } from "../../config/templates.ts";
import { messageOf } from "../../contract/errors.ts";
import {
  type AgentHooks,
  type AgentHost,
  fetchBounded,
  hideSecrets,
  type RunRequest,
  readSecrets,
} from "../../core/index.ts";
import { configure } from "./configure.ts";
import { addManualRun, fireDue, scheduleOf } from "./fire.ts";
import { afterRun } from "./health.ts";
import { schedulesOf } from "./store.ts";
import { timersOf } from "./timers.ts";

export function scheduleHooks(host: AgentHost): AgentHooks {
  const store = schedulesOf(host);
  const timers = timersOf(host);
  const heartbeats = host.outbox.sender<{ at: number }>(
    "heartbeat",
    (beats, name) => sendHeartbeat(host, name, beats),
    {
      survivesRestore: false,
    },
  );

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

/** A later ping would tell the monitor that all is well when it may no longer be. */
const MAX_HEARTBEAT_AGE_MS = 10 * 60_000;
const TIMEOUT_S = 10;

function heartbeatOf(host: Pick<AgentHost, "files" | "specIfValid">, schedule: string): string | undefined {
  return host.files.exists ? host.specIfValid()?.schedules[schedule]?.heartbeat : undefined;
}

/** Pings an external monitor after a schedule's latest success. Throws so that the outbox retries. */
async function sendHeartbeat(host: AgentHost, schedule: string, beats: { at: number }[]): Promise<void> {
  const { files, now } = host;
  const { secrets, fetch } = host.platform;
  const template = heartbeatOf(host, schedule);
  if (template === undefined || beats.every(({ at }) => now() - at > MAX_HEARTBEAT_AGE_MS)) return;

  const values = await readSecrets(files.spec, (name) => secrets.read(name));
  try {
    const request = { url: new URL(fillSecrets(template, values)), method: "GET", headers: new Headers() };
    const { status } = await fetchBounded(request, {
      fetch,
      signal: new AbortController().signal,
      timeoutS: TIMEOUT_S,
    });
    if (status >= 300) throw new Error(`It answered ${status}.`);
  } catch (error) {
    throw new Error(`The heartbeat of ${host.agent}/${schedule} failed. ${hideSecrets(messageOf(error), values)}`);
  }
}
