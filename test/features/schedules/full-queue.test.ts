import { expect, test } from "vitest";
import { LIMITS } from "../../../src/contract/limits.ts";
import { configure } from "../../../src/features/schedules/configure.ts";
import { fireDue } from "../../../src/features/schedules/fire.ts";
import { ScheduleStore } from "../../../src/features/schedules/store.ts";
import { Timers } from "../../../src/features/schedules/timers.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const MINUTE = 60_000;

/** As much of an agent as it takes to be refused, since really filling its queue would take minutes. */
function fullAgent() {
  const schedules = { tick: { every: "1m", timezone: "UTC", overlap: "skip" } };
  const runtime = {
    time: 0,
    alerts: [],
    agent: "busy",
    db: objectDatabase("agent"),
    vault: { spec: { model: "a/b", schedules, timers: { max_pending: 1, max_per_day: 1 } } },
    log: {
      unfinished: { size: LIMITS.queuedRuns },
      keys: { find() {} },
      load: () => ({ order: { task: { kind: "conversation" }, session: null } }),
    },
    sessions: { settingsOf: () => ({}) },
    ledger: { add() {} },
    now: () => runtime.time,
    raise: (alert) => runtime.alerts.push(alert),
    paused: () => false,
    poke() {},
  };
  return runtime;
}

test("slots that find the queue full are skipped, and that is told once", () => {
  const runtime = fullAgent();
  const store = new ScheduleStore(runtime);
  configure(store, runtime.vault.spec.schedules);
  for (const minute of [1, 2]) {
    runtime.time = minute * MINUTE;
    fireDue(store);
  }
  const skipped = { outcome: "skipped", reason: expect.stringContaining("unfinished runs") };
  expect(store.listSlots("tick", { limit: 10 }).items).toMatchObject([skipped, skipped]);
  expect(runtime.alerts).toMatchObject([{ type: "schedule.missed" }]);
});

test("a timer that finds the queue full is kept for later, and says that it is late", () => {
  const runtime = fullAgent();
  const timers = new Timers(runtime);
  timers.add({ id: "tea", dueAt: MINUTE, input: "Drink it.", session: null, setBy: "busy.1" });
  runtime.time = MINUTE;
  timers.fireDue();
  expect(timers.dueAt).toBe(2 * MINUTE);
  expect(runtime.alerts).toMatchObject([{ type: "schedule.missed", message: expect.stringContaining("is late") }]);
});
