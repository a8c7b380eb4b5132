import { expect, test, vi } from "vitest";
import { HoldfastError } from "../../src/contract/errors.ts";
import { Outbox } from "../../src/storage/outbox.ts";
import { gate } from "../support/gate.ts";
import { objectDatabase } from "../support/object-storage.ts";

vi.spyOn(console, "warn").mockImplementation(() => {});

function open(deliver, db = objectDatabase("fleet")) {
  const parked = [];
  const heard = [];
  const clock = { now: 0 };
  const outbox = new Outbox({ db, now: () => clock.now, onDue() {}, onParked: (row) => parked.push(row) });
  const route = outbox.sender(
    "agent",
    async (messages, address) => {
      await deliver?.(messages, address);
      heard.push(...messages);
    },
    { survivesRestore: true },
  );
  return { db, clock, outbox, route, heard, parked };
}

test("it tells the doctor of a delivery that fails and of a row that is parked", async () => {
  const { outbox, route } = open((_, address) => {
    throw address === "refusing" ? new HoldfastError("invalid_request", "No.") : new Error("Down.");
  });
  for (const address of ["refusing", "down", "untried"]) route.add("m", address);
  await Promise.all([route.flush("refusing"), route.flush("down")]);
  expect(outbox.problems()).toEqual([
    { destination: "agent:down", rows: 1, refusal: null },
    { destination: "agent:refusing", rows: 1, refusal: "No." },
  ]);
});

test("what was not confirmed is tried ever less often, and goes in order after a restart", async () => {
  const before = open(() => Promise.reject(new Error("Away")));
  const messages = Array.from({ length: 250 }, (_, position) => position);
  for (const message of messages) before.route.add(message);
  await before.route.flush();
  const firstPause = before.outbox.dueAt;
  await before.route.flush();
  expect(before.outbox.dueAt).toBe(2 * firstPause);

  const after = open(undefined, before.db);
  await after.route.flush();
  expect(after.heard).toEqual(messages);
  expect(after.outbox.dueAt).toBe(Infinity);
});

test("a message whose transaction fails is never sent", async () => {
  const { db, route, heard } = open();
  const change = () => {
    route.add("untrue");
    throw new Error("Rolled back");
  };
  expect(() => db.transaction(change)).toThrow("Rolled back");
  await route.flush();
  expect(heard).toEqual([]);
});

test("what comes during a delivery gathers for the next, unless somebody is waiting for it", async () => {
  const { clock, outbox, route, heard } = open(([message]) => message < 3 && route.add(message + 1));
  route.add(1);
  clock.now = outbox.dueAt;
  outbox.drainDue();
  await new Promise(setImmediate);
  expect([heard, outbox.dueAt]).toEqual([[1], 2 * clock.now]);
  await route.flush();
  expect(heard).toEqual([1, 2]);
  await route.flush();
  expect(heard).toEqual([1, 2, 3]);
});

test("a receiver that hangs holds up no other", async () => {
  const { route, heard } = open((_, address) => address === "slow" && gate().wait());
  route.add("stuck", "slow");
  route.add("through", "quick");
  void route.flush("slow");
  await route.flush("quick");
  expect(heard).toEqual(["through"]);
});

test("a message that is refused for good is parked, and the rest of its batch arrives", async () => {
  const { route, heard, parked } = open((messages) => {
    if (messages.includes("bad")) throw new HoldfastError("invalid_request", "No.");
  });
  for (const message of ["a", "bad", "b"]) route.add(message);
  await route.flush();
  expect(heard).toEqual(["a", "b"]);
  expect(parked).toMatchObject([{ reason: "No." }]);
});

test("a message larger than a batch goes alone", async () => {
  const { route, heard } = open();
  for (const message of ["x".repeat(5_000_000), "next"]) route.add(message);
  await route.flush();
  expect(heard.map(({ length }) => length)).toEqual([5_000_000, 4]);
});

test("a message that rides on a call is sent no second time, unless that call fails", async () => {
  const { route, heard } = open();
  route.add("carried");
  expect(await route.piggyback(async (messages) => messages)).toEqual(["carried"]);
  route.add("dropped");
  await expect(route.piggyback(() => Promise.reject(new Error("Away")))).rejects.toThrow("Away");
  await route.flush();
  expect(heard).toEqual(["dropped"]);
});

test("a flush waits for all the messages before it, and not for an outbox that is never empty", async () => {
  let later = 50;
  const { route, heard } = open(async () => {
    await new Promise(setImmediate);
    if (later-- > 0) route.add("later");
  });
  const earlier = Array.from({ length: 150 }, (_, position) => position);
  for (const message of earlier) route.add(message);
  await route.flush();
  expect(heard).toEqual([...earlier, "later"]);

  const busy = route.flush();
  await new Promise(setImmediate);
  route.add("mine");
  await Promise.all([busy, route.flush()]);
  expect(heard).toContain("mine");
  expect(later).toBeGreaterThan(40);
});

test("messages that have ridden are deleted together, and one that failed is not lost behind a later one", async () => {
  const { db, clock, outbox, route, heard } = open();
  const slow = gate();
  route.add("first");
  await route.piggyback(async () => {});
  route.add("lost");
  const lost = route.piggyback(() => slow.wait().then(() => Promise.reject(new Error("Away"))));
  route.add("overtaking");
  expect(await route.piggyback(async (messages) => messages)).toEqual(["overtaking"]);
  slow.open();
  await expect(lost).rejects.toThrow("Away");
  await route.flush();
  expect(heard).toEqual(["lost"]);

  clock.now = outbox.dueAt;
  outbox.drainDue();
  await expect.poll(() => outbox.dueAt).toBe(Infinity);
  expect(open(undefined, db).outbox.dueAt).toBe(Infinity);
  route.add("after");
  await route.flush();
  expect(heard).toEqual(["lost", "after"]);
});

test.each([
  { patient: true, busyUntil: 0, sentAt: 400 },
  { patient: true, busyUntil: 500, sentAt: 800 },
  { patient: true, busyUntil: Infinity, sentAt: 1400 },
  { patient: false, busyUntil: Infinity, sentAt: 400 },
])("patient: $patient, and an owner busy until $busyUntil, a message leaves at $sentAt", async (given) => {
  let now = 0;
  const sent = [];
  const isBusy = () => now < given.busyUntil;
  const outbox = new Outbox({ db: objectDatabase("fleet"), now: () => now, isBusy, onDue() {}, onParked() {} });
  const route = outbox.sender("ledger", async () => sent.push(now), { patient: given.patient });
  route.add("first");
  while (outbox.dueAt !== Infinity) {
    now = outbox.dueAt;
    route.add("more");
    outbox.drainDue();
    await new Promise(setImmediate);
  }
  expect(sent).toEqual([given.sentAt]);
});
