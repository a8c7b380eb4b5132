import { expect, test, vi } from "vitest";
import { HoldfastError } from "../../src/contract/errors.ts";
import { Outbox } from "../../src/storage/outbox.ts";
import { gate } from "../support/gate.ts";
import { objectDatabase } from "../support/object-storage.ts";

vi.spyOn(console, "warn").mockImplementation(() => {});

function open(deliver, db = objectDatabase("fleet")) {
  const parked = [];
  const received = [];
  const clock = { now: 0 };
  const outbox = new Outbox({ db, now: () => clock.now, onDue() {}, onParked: (row) => parked.push(row) });
  const sender = outbox.sender(
    "agent",
    async (messages, address) => {
      await deliver?.(messages, address);
      received.push(...messages);
    },
    { survivesRestore: true },
  );
  return { db, clock, outbox, sender, received, parked };
}

test("it tells the doctor of a delivery that fails and of a row that is parked", async () => {
  const { outbox, sender } = open((_, address) => {
    throw address === "refusing" ? new HoldfastError("invalid_request", "No.") : new Error("Down.");
  });
  for (const address of ["refusing", "down", "untried"]) sender.add("m", address);
  await Promise.all([sender.flush("refusing"), sender.flush("down")]);
  expect(outbox.problems()).toEqual([
    { destination: "agent:down", rows: 1, refusal: null },
    { destination: "agent:refusing", rows: 1, refusal: "No." },
  ]);
});

test("what was not confirmed is tried ever less often, and goes in order after a restart", async () => {
  const before = open(() => Promise.reject(new Error("Away")));
  const messages = Array.from({ length: 250 }, (_, position) => position);
  for (const message of messages) before.sender.add(message);
  await before.sender.flush();
  const firstPause = before.outbox.dueAt;
  await before.sender.flush();
  expect(before.outbox.dueAt).toBe(2 * firstPause);

  const after = open(undefined, before.db);
  await after.sender.flush();
  expect(after.received).toEqual(messages);
  expect(after.outbox.dueAt).toBe(Infinity);
});

test("a message whose transaction fails is never sent", async () => {
  const { db, sender, received } = open();
  const change = () => {
    sender.add("untrue");
    throw new Error("Rolled back");
  };
  expect(() => db.transaction(change)).toThrow("Rolled back");
  await sender.flush();
  expect(received).toEqual([]);
});

test("what comes during a delivery waits for the next, unless somebody is waiting for it", async () => {
  const { clock, outbox, sender, received } = open(([message]) => message < 3 && sender.add(message + 1));
  sender.add(1);
  clock.now = outbox.dueAt;
  outbox.drainDue();
  await new Promise(setImmediate);
  expect([received, outbox.dueAt]).toEqual([[1], 2 * clock.now]);
  await sender.flush();
  expect(received).toEqual([1, 2]);
  await sender.flush();
  expect(received).toEqual([1, 2, 3]);
});

test("a receiver that hangs holds up no other", async () => {
  const { sender, received } = open((_, address) => address === "slow" && gate().wait());
  sender.add("stuck", "slow");
  sender.add("through", "quick");
  void sender.flush("slow");
  await sender.flush("quick");
  expect(received).toEqual(["through"]);
});

test("a message that is refused for good is parked, and the rest of its batch arrives", async () => {
  const { sender, received, parked } = open((messages) => {
    if (messages.includes("bad")) throw new HoldfastError("invalid_request", "No.");
  });
  for (const message of ["a", "bad", "b"]) sender.add(message);
  await sender.flush();
  expect(received).toEqual(["a", "b"]);
  expect(parked).toMatchObject([{ reason: "No." }]);
});

test("a message larger than a batch goes alone", async () => {
  const { sender, received } = open();
  for (const message of ["x".repeat(5_000_000), "next"]) sender.add(message);
  await sender.flush();
  expect(received.map(({ length }) => length)).toEqual([5_000_000, 4]);
});

test("a piggybacked message is not sent again, unless that call fails", async () => {
  const { sender, received } = open();
  sender.add("first");
  expect(await sender.piggyback(async (messages) => messages)).toEqual(["first"]);
  sender.add("dropped");
  await expect(sender.piggyback(() => Promise.reject(new Error("Away")))).rejects.toThrow("Away");
  await sender.flush();
  expect(received).toEqual(["dropped"]);
});

test("a flush waits for all the messages before it, and not for an outbox that is never empty", async () => {
  let later = 50;
  const { sender, received } = open(async () => {
    await new Promise(setImmediate);
    if (later-- > 0) sender.add("later");
  });
  const earlier = Array.from({ length: 150 }, (_, position) => position);
  for (const message of earlier) sender.add(message);
  await sender.flush();
  expect(received).toEqual([...earlier, "later"]);

  const busy = sender.flush();
  await new Promise(setImmediate);
  sender.add("mine");
  await Promise.all([busy, sender.flush()]);
  expect(received).toContain("mine");
  expect(later).toBeGreaterThan(40);
});

test("a piggybacked message that failed is not lost behind a later one", async () => {
  const { db, clock, outbox, sender, received } = open();
  const slow = gate();
  sender.add("first");
  await sender.piggyback(async () => {});
  sender.add("lost");
  const lost = sender.piggyback(() => slow.wait().then(() => Promise.reject(new Error("Away"))));
  sender.add("overtaking");
  expect(await sender.piggyback(async (messages) => messages)).toEqual(["overtaking"]);
  slow.open();
  await expect(lost).rejects.toThrow("Away");
  await sender.flush();
  expect(received).toEqual(["lost"]);

  clock.now = outbox.dueAt;
  outbox.drainDue();
  await expect.poll(() => outbox.dueAt).toBe(Infinity);
  expect(open(undefined, db).outbox.dueAt).toBe(Infinity);
  sender.add("after");
  await sender.flush();
  expect(received).toEqual(["lost", "after"]);
});

test.each([
  { lowPriority: true, busyUntil: 0, sentAt: 400 },
  { lowPriority: true, busyUntil: 500, sentAt: 800 },
  { lowPriority: true, busyUntil: Infinity, sentAt: 1400 },
  { lowPriority: false, busyUntil: Infinity, sentAt: 400 },
])("lowPriority: $lowPriority, and an owner busy until $busyUntil, a message leaves at $sentAt", async (given) => {
  let now = 0;
  const sent = [];
  const isBusy = () => now < given.busyUntil;
  const outbox = new Outbox({ db: objectDatabase("fleet"), now: () => now, isBusy, onDue() {}, onParked() {} });
  const sender = outbox.sender("ledger", async () => sent.push(now), { lowPriority: given.lowPriority });
  sender.add("first");
  while (outbox.dueAt !== Infinity) {
    now = outbox.dueAt;
    sender.add("more");
    outbox.drainDue();
    await new Promise(setImmediate);
  }
  expect(sent).toEqual([given.sentAt]);
});
