import { expect, test } from "vitest";
import { LIMITS } from "../../../src/contract/limits.ts";
import { acceptRun } from "../../../src/core/runs/accept.ts";
import { configure } from "../../../src/features/schedules/configure.ts";
import { fireDue } from "../../../src/features/schedules/fire.ts";
import { ScheduleStore } from "../../../src/features/schedules/store.ts";
import { timersOf } from "../../../src/features/schedules/timers.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const MINUTE = 60_000;

/** As much of an agent as it takes to be refused, since really filling its queue would take minutes. */
function fullAgent() {
  const schedules = { tick: { every: "1m", timezone: "UTC", overlap: "skip" } };
  const core = {
    agent: "busy",
    featureHooks: [],
    files: { spec: { model: "a/b" } },
    log: { unfinished: { size: LIMITS.queuedRuns }, keys: { find() {} } },
    sessions: { settingsOf: () => ({}) },
  };
  const host = {
    time: 0,
    alerts: [],
    agent: "busy",
    db: objectDatabase("agent"),
    files: { spec: { model: "a/b", schedules, timers: { max_pending: 1, max_per_day: 1 } } },
    runs: {
      unfinished: new Map(),
      get: () => ({ request: { task: { kind: "conversation" }, session: null } }),
      inherit: () => ({}),
      start: (request, options) => acceptRun(core, request, options),
    },
    ledger: { add() {} },
    now: () => host.time,
    raise: (alert) => host.alerts.push(alert),
    paused: () => false,
    scheduleWork() {},
  };
  return host;
}

test("slots that find the queue full are skipped, and that is reported once", () => {
  const host = fullAgent();
  const store = new ScheduleStore(host);
  configure(store, host.files.spec.schedules);
  for (const minute of [1, 2]) {
    host.time = minute * MINUTE;
    fireDue(store);
  }
  const skipped = { outcome: "skipped", reason: expect.stringContaining("unfinished runs") };
  expect(store.listSlots("tick", { limit: 10 }).items).toMatchObject([skipped, skipped]);
  expect(host.alerts).toMatchObject([{ type: "schedule.missed" }]);
});

test("a timer that finds the queue full is kept for later, and says that it is late", () => {
  const host = fullAgent();
  const timers = timersOf(host);
  timers.add({ id: "tea", dueAt: MINUTE, input: "Drink it.", session: null, setBy: "busy.1" });
  host.time = MINUTE;
  timers.fireDue();
  expect(timers.dueAt()).toBe(2 * MINUTE);
  expect(host.alerts).toMatchObject([{ type: "schedule.missed", message: expect.stringContaining("is late") }]);
});

test("a due time that was read in a transaction is forgotten when it rolls back", () => {
  const host = fullAgent();
  const [store, timers] = [new ScheduleStore(host), timersOf(host)];
  const failing = () => {
    configure(store, host.files.spec.schedules);
    timers.add({ id: "tea", dueAt: MINUTE, input: "Drink it.", session: null, setBy: "busy.1" });
    expect([store.dueAt, timers.dueAt()]).toEqual([MINUTE, MINUTE]);
    throw new Error("Rolled back.");
  };
  expect(() => host.db.transaction(failing)).toThrow("Rolled back.");
  expect([store.dueAt, timers.dueAt()]).toEqual([Infinity, Infinity]);
});
