import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Dispatcher } from "../../../src/features/alerts/dispatcher.ts";
import { alertMessage, answerMessage, partsOf } from "../../../src/features/alerts/message.ts";
import { split } from "../../../src/features/alerts/text.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const OPS = { url: "https://ops.example.com/key", format: "standard" };
const SETTINGS = { alerts: [OPS], public_url: null };
const ACCEPTED = { kind: "accepted", more: false, answer: "HTTP 200" };
const DOWN = { kind: "unavailable", retryAfterMs: 0, answer: "HTTP 503" };

const failure = (id, changes = {}) => ({
  id: `run.failed/${id}`,
  type: "run.failed",
  agent: "triage",
  run_id: `triage.${id}`,
  message: `Request ${id} failed.`,
  data: { code: "max_steps", trigger: "cron", origin: "morning" },
  ...changes,
});
const answer = (output) => ({
  agent: "brief",
  run_id: "brief.1",
  trigger: "cron",
  origin: "morning",
  output,
  truncated: false,
});

/** A dispatcher on a clock of the test's own. `pass` does what the alarm and the Queue would in that time. */
function setUp(outcome = () => ACCEPTED) {
  const world = { now: 0, posted: [], rows: new Map(), raised: [], losesJobs: false };
  const jobs = [];
  const dispatcher = new Dispatcher({
    db: objectDatabase("notifier"),
    now: () => world.now,
    enqueue: async (job) => world.losesJobs || jobs.push(job, job),
    async post({ id, message }) {
      world.posted.push({ id, at: world.now, count: message.data.count });
      return outcome(world.posted.length);
    },
    publish: ({ alert }) => world.rows.set(alert.id, alert),
    raise: (alert) => world.raised.push(alert),
  });

  async function pass(ms) {
    const end = world.now + ms;
    for (;;) {
      dispatcher.notifyRepeats(SETTINGS);
      const dueAt = Math.min(dispatcher.deliveries.queueDue(), dispatcher.incidents.dueAt);
      if (jobs.length > 0) await dispatcher.deliveries.attempt(jobs.shift().lane);
      else if (dueAt <= end) world.now = dueAt;
      else break;
    }
    world.now = end;
  }
  const notify = (notice) => dispatcher.receive([{ ...notice, at: world.now }], SETTINGS);
  const counts = () => world.posted.map(({ at, count }) => [at / MINUTE, count]);
  return { world, dispatcher, pass, notify, counts, raise: (alert) => notify({ kind: "alert", alert }) };
}

test("a thousand repeats of one failure are one message, and then their count", async () => {
  const { world, pass, raise, counts } = setUp();
  for (let run = 0; run < 1000; run++) raise(failure(run));
  raise(failure(0));
  await pass(24 * HOUR);

  expect(counts()).toEqual([
    [0, 1],
    [5, 1000],
  ]);
  expect([...world.rows.values()]).toMatchObject([{ count: 1000 }]);
});

test("a failure that continues is sent less and less often, and is a new incident after two quiet hours", async () => {
  const { world, pass, raise, counts } = setUp();
  for (let minute = 0; minute < 100; minute++) {
    raise(failure(minute));
    await pass(MINUTE);
  }
  await pass(2 * HOUR);
  raise(failure("later"));
  await pass(0);

  expect(counts().map(([minute]) => minute)).toEqual([0, 5, 20, 80, 140, 220]);
  expect([...world.rows.values()]).toMatchObject([{ count: 100 }, { count: 1 }]);
});

test("repeats during a snooze are counted, and sent when it ends", async () => {
  const { world, dispatcher, pass, raise, counts } = setUp();
  raise(failure("first"));
  dispatcher.incidents.snooze([...world.rows.keys()][0], 8 * HOUR);
  for (const round of [1, 2]) {
    await pass(3 * HOUR);
    raise(failure(round));
  }
  await pass(24 * HOUR);

  expect(counts()).toEqual([
    [0, 1],
    [480, 3],
  ]);
});

test("a dead receiver is tried 18 times under one id, at growing intervals, and then shows as failed", async () => {
  const { world, pass, raise } = setUp(() => DOWN);
  raise(failure(1));
  await pass(48 * HOUR);

  const gaps = world.posted.slice(1).map(({ at }, before) => at - world.posted[before].at);
  expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
  expect(world.posted.at(-1).at).toBeGreaterThan(15 * HOUR);
  expect(new Set(world.posted.map(({ id }) => id)).size).toBe(1);
  expect([...world.rows.values()]).toMatchObject([
    { deliveries: [{ destination: "ops.example.com", status: "failed", attempts: 18, answer: "HTTP 503" }] },
  ]);
  expect(world.raised).toEqual([]);
});

test("Retry-After holds back every message to that receiver", async () => {
  const { world, pass, raise } = setUp((nth) => (nth === 1 ? { ...DOWN, retryAfterMs: 10 * MINUTE } : ACCEPTED));
  raise(failure(1));
  raise(failure(2, { agent: "other" }));
  await pass(HOUR);
  expect(world.posted.map(({ at }) => at / MINUTE)).toEqual([0, 10, 10]);
});

test("messages that were rolled back do not count towards a destination's limit", async () => {
  const { world, dispatcher, pass, notify } = setUp();
  const notice = (run) => ({ kind: "answer", answer: { ...answer("Hi."), run_id: `brief.${run}` }, destination: OPS });
  const batch = Array.from({ length: 10_000 }, (_, run) => ({ ...notice(run), at: 0 }));
  expect(() => dispatcher.receive([...batch, { kind: "from-a-newer-release" }], SETTINGS)).toThrow("notice");

  notify(notice(0));
  await pass(0);
  expect(world.raised).toEqual([]);
  expect(world.posted).toHaveLength(1);
});

test("a job that the Queue loses is queued again", async () => {
  const { world, pass, raise } = setUp();
  world.losesJobs = true;
  raise(failure(1));
  await pass(MINUTE);
  expect(world.posted).toEqual([]);
  world.losesJobs = false;
  await pass(MINUTE);
  expect(world.posted).toHaveLength(1);
});

test("an answer is sent once however often it is handed over, and raises an alert if it never arrives", async () => {
  const { world, pass, notify } = setUp(() => ({ kind: "refused", answer: "HTTP 410" }));
  for (const _ of [1, 2]) notify({ kind: "answer", answer: answer("Quiet night."), destination: OPS });
  await pass(HOUR);
  expect(world.posted).toHaveLength(1);
  expect(world.raised).toMatchObject([{ type: "delivery.failed", agent: "brief", run_id: "brief.1" }]);
});

test.each([
  [{}, "runs/triage.1"],
  [{ type: "approval.requested", data: { approval_id: "triage.1.4" } }, "approvals/triage.1.4"],
  [{ type: "budget.exceeded", data: { cap: "daily" } }, "costs"],
  [{ type: "budget.exceeded", data: { cap: "per_run" } }, "runs/triage.1"],
  [{ type: "schedule.missed" }, "agents/triage/schedules"],
  [{ type: "agent.unresponsive", run_id: null }, "agents/triage"],
  [{ type: "outbox.parked", run_id: null }, "alerts"],
])("%j links to %s", (changes, page) => {
  const incident = { id: "1", latest: failure(1, changes), count: 1, createdAt: 0, lastAt: 0 };
  for (const publicUrl of ["https://agents.example.com", "https://agents.example.com/app/"])
    expect(alertMessage(incident, publicUrl).data.url).toBe(`https://agents.example.com/app/${page}`);
});

test("splitting loses nothing, keeps to the limit and cuts no character in half", async () => {
  const text = fc.array(fc.constantFrom("a", " ", "\n", "茶", "🍵"), { maxLength: 200 }).map((all) => all.join(""));
  await fc.assert(
    fc.property(text, fc.integer({ min: 2, max: 30 }), (whole, chars) => {
      const pieces = split(whole, chars);
      expect(pieces.join("")).toBe(whole);
      expect(pieces.every((piece) => piece.length <= chars && piece.isWellFormed())).toBe(true);
    }),
    { seed: 1 },
  );
});

test("an answer too long for ten chat messages says where the rest is", () => {
  const message = answerMessage(answer("word ".repeat(20_000)), 0, "https://agents.example.com");
  const texts = partsOf(message, "telegram", new URL(OPS.url)).map(({ body }) => JSON.parse(body).text);
  expect(texts).toHaveLength(10);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(4096);
  expect(texts.at(-1)).toContain("https://agents.example.com/app/runs/brief.1");
});
