import { expect, test } from "vitest";
import { RunLog } from "../../src/core/runs/steps/log.ts";
import { lastOf } from "../../src/core/runs/steps/steps.ts";
import { retryDelay } from "../../src/storage/retry.ts";
import { StoredValue, TransactionalMap } from "../../src/storage/transactional.ts";
import { objectDatabase } from "../support/object-storage.ts";

function rollBack(db, work) {
  const failing = () => {
    work();
    throw new Error("Rolled back.");
  };
  expect(() => db.transaction(failing)).toThrow("Rolled back.");
}

test("an effect waits for the outermost commit, and is dropped with any transaction around it", () => {
  const db = objectDatabase("agent");
  const done = [];
  const later = (name) => db.afterCommit(() => done.push(name));
  db.transaction(() => {
    db.transaction(() => later("inner"));
    rollBack(db, () => later("failed inner"));
    later("outer");
    expect(done).toEqual([]);
  });
  rollBack(db, () => db.transaction(() => later("inner of a failed outer")));
  later("outside");
  expect(done).toEqual(["inner", "outer", "outside"]);
});

test("a map and a stored value go back to what they were before a failed transaction", () => {
  const db = objectDatabase("agent");
  const map = new TransactionalMap(db).set("kept", 1).set("changed", 1);
  const value = new StoredValue({ db, kv: { get() {}, put() {} } }, "key", () => "before");
  rollBack(db, () => {
    db.transaction(() => map.set("changed", 2).set("added", 1));
    map.clear();
    value.set("after");
  });
  expect(Object.fromEntries(map)).toEqual({ kept: 1, changed: 1 });
  expect(value.get()).toBe("before");
});

test("a rollback leaves a run as it is stored, and still scheduled", () => {
  const db = objectDatabase("agent");
  const log = new RunLog({ db, now: () => 0 });
  const create = (id) => log.create({ id, locks: true, deadline: 1 }, { task: {}, session: null }, "a/b");
  const run = create("a.1");
  rollBack(db, () => {
    create("a.2");
    log.append(run, { kind: "run.ended", status: "succeeded" });
    expect(lastOf(run.steps, "run.ended")).toBeDefined();
    log.update(run.record, { status: "succeeded", endedAt: 1 });
  });

  expect(lastOf(run.steps, "run.ended")).toBeUndefined();
  expect(log.load("a.1")).toEqual(new RunLog({ db, now: () => 0 }).load("a.1"));
  expect(log.load("a.2")).toBeUndefined();
  expect([...log.unfinished.keys()]).toEqual(["a.1"]);
  expect(log.queue.startable(0, 10).map(({ id }) => id)).toEqual(["a.1"]);
});

test("retries double from half a second, up to their limit", () => {
  expect([0, 1, 2, 7, 5000].map((failures) => retryDelay(failures))).toEqual([500, 1000, 2000, 60_000, 60_000]);
  expect(retryDelay(7, 10_000)).toBe(10_000);
});
