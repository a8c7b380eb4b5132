import type { Caller } from "../../contract/access.ts";
import { type AgentHost, actorOf, DELETED, type Feature, upsert } from "../../core/index.ts";
import { isoTime } from "../../storage/paging.ts";
import { readStandingGoal } from "../goals/index.ts";
import { keys } from "./config.ts";
import { setPaused } from "./configure.ts";
import { scheduleMethods } from "./fire.ts";
import { scheduleHooks } from "./hooks.ts";
import { ledgerSchedules } from "./ledger-schema.ts";
import { setTimer } from "./set-timer.ts";
import { schedulesOf } from "./store.ts";
import { timersOf } from "./timers.ts";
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
    queries: (ledger, entries) =>
      upsert(
        ledger,
        ledgerSchedules,
        entries.flatMap(({ schedule }) => schedule ?? []),
      ),
  },
};

export { schedulesOf } from "./store.ts";
