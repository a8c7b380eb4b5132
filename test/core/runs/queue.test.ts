import { describe, expect, test } from "vitest";
import { RunQueue } from "../../../src/core/runs/scheduling/run-queue.ts";
import { callsInProgress, callsMade, toolCallAt } from "../../../src/core/runs/steps/queries.ts";
import { lastOf } from "../../../src/core/runs/steps/steps.ts";
import { Semaphore } from "../../../src/storage/semaphore.ts";

const range = (length) => Array.from({ length }, (_, index) => index);

function queueOf(runs) {
  const queue = new RunQueue();
  const records = runs.map((fields, seq) => {
    return {
      seq,
      session: null,
      status: "queued",
      locks: true,
      wakeAt: null,
      endedAt: null,
      deadline: 1000,
      ...fields,
    };
  });
  for (const record of records) queue.add(record);
  return { queue, records, startable: (now, most) => queue.startable(now, most).map(({ seq }) => seq) };
}

describe("the run queue", () => {
  test("sessions take turns, and each keeps its order", () => {
    const { queue } = queueOf([..."aaabbc"].map((session) => ({ session })));
    const order = range(6).map(() => {
      const [next] = queue.startable(0, 1);
      queue.setActive(next, true);
      expect(queue.startable(0, 1)).toEqual([]);
      queue.remove(next);
      return next.seq;
    });
    expect(order).toEqual([0, 3, 5, 1, 4, 2]);
  });

  test("interrupted runs go first, then those whose wait is over, and a waiting run keeps its session", () => {
    const { startable } = queueOf([
      {},
      { status: "waiting", wakeAt: 5 },
      { status: "running" },
      { status: "waiting", session: "s" },
      { session: "s" },
      { locks: false },
    ]);
    expect(startable(4, 9)).toEqual([5, 2, 0]);
    expect(startable(5, 9)).toEqual([5, 2, 1, 0]);
    expect(startable(5, 1)).toEqual([5, 2]);
  });

  test("a run times out in any state, and one that is postponed does not block the others", () => {
    const { queue, records, startable } = queueOf([{ session: "s" }, { session: "s", deadline: 7 }, { deadline: 3 }]);
    expect(queue.overdue(7)).toEqual([records[2], records[1]]);
    queue.postpone(records[2], 60);
    expect([queue.overdue(7), startable(7, 9), queue.nextWakeAt]).toEqual([[records[1]], [0], 60]);
  });

  test("finding the next of 10,000 runs reads only a few", () => {
    const { queue, records } = queueOf(range(10_000).map((index) => ({ session: `s${index % 100}` })));
    let reads = 0;
    for (const record of records)
      for (const [key, value] of Object.entries(record)) countReads(record, key, value, () => reads++);
    queue.overdue(0);
    queue.remove(queue.startable(0, 1)[0]);
    expect(reads).toBeLessThan(200);
  });
});

function countReads(object, key, value, count) {
  Object.defineProperty(object, key, {
    get() {
      count();
      return value;
    },
  });
}

test("the loop's queries read each step a few times, however many calls a turn has", () => {
  const parts = range(2000).map((index) => ({ type: "tool_call", id: `c${index}`, name: "look", arguments: "{}" }));
  const steps = [{ kind: "model.ended", seq: 0, parts, stop: "tool_calls" }];
  let reads = 0;
  for (const index of range(2000)) {
    const step = { seq: index + 1, ref: `0-${index}`, status: "ok" };
    countReads(step, "kind", "tool.ended", () => reads++);
    expect(callsInProgress(steps, 1).at(-1).ref).toBe(step.ref);
    steps.push(step);
    expect(toolCallAt(steps, step.ref).result).toBe(lastOf(steps, "tool.ended"));
    expect(callsMade(steps)).toEqual([{ name: "look", status: "ok", times: index + 1 }]);
  }
  expect(callsInProgress(steps, 1)).toBeUndefined();
  expect(reads).toBeLessThan(20 * 2000);
});

describe("the isolate's semaphore", () => {
  const asking =
    (semaphore) =>
    (key, amount, now = 1) =>
      semaphore.tryAcquire(key, { amount, expiresAt: 5000 }, now);

  test("small claims cannot keep an earlier, larger one waiting", () => {
    const semaphore = new Semaphore(10);
    const ask = asking(semaphore);
    expect([ask("a", 4), ask("huge", 99), ask("b", 1)]).toEqual([true, false, false]);
    semaphore.release("a");
    expect([ask("b", 1), ask("huge", 99)]).toEqual([false, true]);
  });

  test("a holder may grow into free room, and no further", () => {
    const ask = asking(new Semaphore(10));
    expect([ask("a", 4), ask("b", 4), ask("a", 6), ask("b", 5)]).toEqual([true, true, true, false]);
  });

  test("the lease and the place of an object that is gone both expire", () => {
    const semaphore = new Semaphore(10);
    const ask = asking(semaphore);
    expect([ask("gone", 5), ask("alive", 4), ask("left", 9), ask("new", 1)]).toEqual([true, true, false, false]);
    semaphore.renew("alive", 9000);
    expect([ask("late", 6, 6000), ask("last", 1, 6000)]).toEqual([true, false]);
  });
});
