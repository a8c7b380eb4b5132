import { fillSecrets } from "../../config/templates.ts";
import type { Caller } from "../../contract/access.ts";
import { messageOf } from "../../contract/errors.ts";
import {
  type AgentHooks,
  type AgentHost,
  actorOf,
  DELETED,
  type Feature,
  fetchBounded,
  hideSecrets,
  type RunRequest,
  readSecrets,
  upsert,
} from "../../core/index.ts";
import { isoTime } from "../../storage/paging.ts";
import { readStandingGoal } from "../goals/index.ts";
import { keys } from "./config.ts";
import { configure, setPaused } from "./configure.ts";
import { addManualRun, fireDue, scheduleMethods, scheduleOf } from "./fire.ts";
import { afterRun } from "./health.ts";
import { ledgerSchedules } from "./ledger-schema.ts";
import { schedulesOf } from "./store.ts";
import { setTimer, timersOf } from "./timers.ts";
import { nextSlots } from "./timing.ts";

const pauseRoute =
  (paused: boolean) =>
  (host: AgentHost, { params, caller }: { params: { name: string }; caller: Caller }) => {
    setPaused(schedulesOf(host), params.name, paused, actorOf(caller));
    return { paused };
  };

export const schedules: Feature = {
  keys,
  compile: ({ schedules, delegates }, { name, sources, report }) =>
    Object.values(schedules).some(({ goal }) => goal)
      ? { standing_goal: readStandingGoal(sources.get("goal.md"), { name, delegates }, report) }
      : undefined,
  tools: [setTimer],
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/schedules": (host, { query }) => schedulesOf(host).list(query),
    "GET /v1/agents/{agent}/schedules/{name}/slots": (host, { params, query }) =>
      schedulesOf(host).listSlots(params.name, query),
    "GET /v1/agents/{agent}/schedules/{name}/preview": (host, { params, query: { from, count } }) => {
      const after = from === undefined ? host.now() : Date.parse(from);
      return { items: nextSlots(schedulesOf(host).get(params.name).timing, after, count).map(isoTime) };
    },
    "POST /v1/agents/{agent}/schedules/{name}/pause": pauseRoute(true),
    "POST /v1/agents/{agent}/schedules/{name}/resume": pauseRoute(false),
    "GET /v1/agents/{agent}/timers": (host, { query }) => timersOf(host).list(query),
    "DELETE /v1/agents/{agent}/timers/{id}": (host, { params }) => {
      timersOf(host).cancel(params.id);
      return DELETED;
    },
  },
  methods: [scheduleMethods],
  attach: scheduleHooks,
  ledger: {
    tables: [ledgerSchedules],
    queries(ledger, entries) {
      const rows = entries.flatMap(({ schedule }) => schedule ?? []);
      return upsert(ledger, ledgerSchedules, rows);
    },
  },
};

function scheduleHooks(host: AgentHost): AgentHooks {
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
    onAccepted({ record, request }) {
      const state = request.retryOf === undefined ? undefined : stateOf(request);
      if (state) addManualRun(store, state, record.id);
    },
    onEnded(run) {
      const state = stateOf(run.request);
      if (!state) return;
      store.save(afterRun(state, run));
      if (run.record.status === "succeeded" && heartbeatOf(host, state.name))
        heartbeats.add({ at: host.now() }, state.name);
    },
    runDueWork() {
      fireDue(store);
      timers.fireDue();
    },
    dueAt: () => Math.min(store.dueAt, timers.dueAt()),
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
    const { signal } = new AbortController();
    const { status } = await fetchBounded(request, { fetch, signal, timeoutS: TIMEOUT_S });
    if (status >= 300) throw new Error(`It answered ${status}.`);
  } catch (error) {
    throw new Error(`The heartbeat of ${host.agent}/${schedule} failed. ${hideSecrets(messageOf(error), values)}`);
  }
}

export { schedulesOf } from "./store.ts";
