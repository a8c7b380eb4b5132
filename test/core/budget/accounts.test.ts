import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_BUDGET } from "../../../src/config/keys/budget.ts";
import { Accounts } from "../../../src/core/budget/accounts.ts";
import { advanceCalendar, forecastMonth } from "../../../src/core/budget/calendar.ts";
import { accountsOf } from "../../../src/core/budget/payers.ts";
import { objectDatabase } from "../../support/object-storage.ts";

const HOUR_MS = 3_600_000;
const AGENTS = ["ada", "bob"];

/** `Fleet`'s accounts over real SQLite, with a clock to move and a crash that keeps only what was stored. */
function openFleet({ agents = {}, fleet = { daily_usd: null, monthly_usd: null } }) {
  const db = objectDatabase("fleet");
  const capsOf = (agent) => ({ ...DEFAULT_BUDGET, ...agents[agent] });
  const world = { now: Date.parse("2027-01-30T12:00Z"), alerts: [] };
  let current = null;
  world.limits = () => {
    const calendar = advanceCalendar(current?.calendar, world.now, "UTC");
    if (calendar !== current?.calendar) current = { calendar, fleet, capsOf };
    return current;
  };
  world.crash = () => {
    world.accounts = new Accounts({
      db,
      now: () => world.now,
      limits: world.limits,
      raise: (alert) => world.alerts.push(alert),
    });
  };
  world.crash();
  return world;
}

const askFor = (id, fields = {}) => ({
  id,
  serial: 1,
  payers: [{ run: id, agent: "ada", session: null }],
  critical: false,
  fallback: false,
  inputNanos: 600,
  nanosPerOutputToken: 0,
  maxOutputTokens: 1,
  ...fields,
});
const requestFor = (...asks) => ({ run: asks[0].id, asks });

const cap = fc.option(
  fc.integer({ min: 0, max: 4000 }).map((nanos) => nanos / 1e9),
  { freq: 2 },
);
const action = fc.constantFrom("skip", "wait", "fallback", "alert");
const caps = fc.record({
  per_run_usd: cap,
  daily_usd: cap,
  monthly_usd: cap,
  per_session_daily_usd: cap,
  daily_action: action,
  monthly_action: action,
});
const payer = fc
  .record({ agent: fc.constantFrom(...AGENTS), run: fc.nat(3), session: fc.constantFrom(null, "one") })
  .map(({ agent, run, session }) => ({ agent, run: `${agent}.${run}`, session }));
const call = fc.record({
  payers: fc.array(payer, { minLength: 1, maxLength: 3 }),
  fallback: fc.boolean(),
  inputNanos: fc.nat(300),
  nanosPerOutputToken: fc.constantFrom(0, 0.25, 3),
  maxOutputTokens: fc.integer({ min: 1, max: 200 }),
});
const move = (weight, kind, fields = {}) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) });
const moves = fc.array(
  fc.oneof(
    move(3, "ask", { calls: fc.array(call, { minLength: 1, maxLength: 3 }), lowers: fc.boolean() }),
    move(10, "send", { pick: fc.nat() }),
    move(6, "settle", { pick: fc.nat(), percent: fc.constantFrom(0, 40, 100, 100) }),
    move(1, "cancel", { pick: fc.nat() }),
    move(3, "duplicate", { pick: fc.nat() }),
    move(1, "crash"),
    move(1, "post"),
    move(1, "sleep", { hours: fc.constantFrom(1, 12, 24) }),
  ),
  { minLength: 60, maxLength: 120, size: "max" },
);

/** The limits that a call counts against, worked out apart from the product's code: [account, nano-dollars or null]. */
function limitsOn({ payers }, day, { agents, fleet }) {
  const month = day.slice(0, 7);
  const passing = (usd, chosen) => (usd !== null && (chosen === "alert" || chosen === "fallback") ? 2 * usd : usd);
  const all = [
    [`${day}/fleet`, fleet.daily_usd],
    [`${month}/fleet`, fleet.monthly_usd],
    ...payers.flatMap(({ run, agent, session }) => [
      [`run/${run}`, agents[agent].per_run_usd],
      [`${day}/agent/${agent}`, passing(agents[agent].daily_usd, agents[agent].daily_action)],
      [`${month}/agent/${agent}`, passing(agents[agent].monthly_usd, agents[agent].monthly_action)],
      ...(session ? [[`${day}/session/${agent}/${session}`, agents[agent].per_session_daily_usd]] : []),
    ]),
  ];
  return new Map(all.map(([key, usd]) => [key, usd === null ? Infinity : Math.round(usd * 1e9)]));
}

/** Plays the agents' side. A call is `unsent`, then `sent` at its grant, then `closed` at its charge. */
function play(limits, script) {
  const fleet = openFleet(limits);
  const calls = [];
  const messages = [];
  let serial = 0;

  function deliver(message) {
    messages.push(message);
    return message.asks ? fleet.accounts.take(message) : fleet.accounts.close([message]);
  }
  function close(one, nanos) {
    Object.assign(one, { state: "closed", nanos });
    deliver({ id: one.ask.id, nanos });
  }
  const among = (state, pick) => {
    const some = calls.filter((one) => one.state === state);
    return some.length > 0 ? [some[pick % some.length]] : [];
  };
  const MOVES = {
    // The answer is lost, or it is a batch's: either way no call leaves on it.
    ask({ calls: batch, lowers }) {
      const asks = batch.map((fields, position) => askFor(`call/${calls.length + position}`, { ...fields, serial: 0 }));
      calls.push(...asks.map((ask) => ({ ask, lowers, state: "unsent", nanos: 0 })));
      deliver(requestFor(...asks));
    },
    send({ pick }) {
      for (const one of among("unsent", pick)) {
        const answer = deliver({
          ...requestFor({ ...one.ask, serial: ++serial }),
          minOutputTokens: one.lowers ? 50 : undefined,
        });
        if (answer.kind !== "granted") continue;
        const worst = one.ask.inputNanos + Math.ceil(answer.outputTokens * one.ask.nanosPerOutputToken);
        Object.assign(one, { state: "sent", nanos: worst, limits: limitsOn(one.ask, answer.day, limits) });
      }
    },
    settle({ pick, percent }) {
      for (const one of among("sent", pick)) close(one, Math.floor((one.nanos * percent) / 100));
    },
    cancel({ pick }) {
      for (const one of among("unsent", pick)) close(one, 0);
    },
    duplicate: ({ pick }) => messages.length > 0 && deliver(messages[pick % messages.length]),
    crash: () => fleet.crash(),
    post: () => fleet.accounts.post(),
    sleep({ hours }) {
      fleet.now += hours * HOUR_MS;
    },
  };

  /** By account: what the provider has billed or still may. */
  function exposure() {
    const totals = new Map();
    for (const { limits = [], nanos } of calls)
      for (const [key, limit] of limits) totals.set(key, { limit, nanos: nanos + (totals.get(key)?.nanos ?? 0) });
    return [...totals];
  }

  for (const next of script) {
    MOVES[next.kind](next);
    const passed = exposure().find(([, { nanos, limit }]) => nanos > limit);
    if (passed) expect.fail(`A limit was passed: ${JSON.stringify(passed)}`);
  }
  for (const one of calls) if (one.state !== "closed") close(one, one.nanos);
  for (const message of [...messages]) deliver(message);
  return { fleet, billed: exposure() };
}

test("whatever is repeated, lost or crashes, no bill passes a limit, everything closes, and each charge counts once", async () => {
  const limits = fc.record({
    agents: fc.record({ ada: caps, bob: caps }),
    fleet: fc.record({ daily_usd: cap, monthly_usd: cap }),
  });
  let nearlyFull = 0;
  await fc.assert(
    fc.property(limits, moves, (inForce, script) => {
      const { fleet, billed } = play(inForce, script);
      expect([fleet.accounts.openHolds, fleet.accounts.waiting]).toEqual([0, 0]);
      fleet.crash();
      expect(billed.map(([key]) => fleet.accounts.spentOn({ key }))).toEqual(billed.map(([, { nanos }]) => nanos));
      expect(fleet.alerts.filter(({ type }) => type === "budget.breached")).toEqual([]);
      if (billed.some(([, { nanos, limit }]) => limit > 0 && nanos > 0.8 * limit)) nearlyFull++;
    }),
    { seed: 20_270_130, numRuns: 100, endOnFailure: true },
  );
  // Else the caps were never in the way, and the property would hold of any accounts.
  expect(nearlyFull).toBeGreaterThan(15);
});

test("a small call does not overtake a large one that waits, unless that has stopped asking", () => {
  const fleet = openFleet({ agents: { ada: { daily_usd: 1e-6 } } });
  const take = (id, inputNanos) => fleet.accounts.take(requestFor(askFor(id, { inputNanos }))).kind;
  expect([take("first", 600), take("large", 600), take("small", 100)]).toEqual(["granted", "wait", "wait"]);

  fleet.now += 30_000;
  expect(take("small", 100)).toBe("wait");
  fleet.now += 30_000;
  expect(take("small", 100)).toBe("granted");
});

test("a hold whose agent has lost its storage is at last charged in full, with an alert", () => {
  const fleet = openFleet({});
  const ask = askFor("lost");
  fleet.accounts.take(requestFor(ask));
  const [run] = accountsOf(ask, fleet.limits());

  fleet.now += 60 * 24 * HOUR_MS;
  fleet.accounts.cleanUp();
  expect(fleet.accounts.openHolds).toBe(1);
  fleet.now += 48 * HOUR_MS;
  fleet.accounts.cleanUp();
  expect([fleet.accounts.openHolds, fleet.accounts.spentOn(run)]).toEqual([0, 600]);
  expect(fleet.alerts).toMatchObject([{ type: "budget.breached", data: { call_id: "lost" } }]);
});

test("a chain's account outlasts its runs', since a timer may take the chain up a year later", () => {
  const fleet = openFleet({});
  fleet.accounts.take(requestFor(askFor("a", { chain: { id: "c", capUsd: 1 } })));
  fleet.accounts.close([{ id: "a", nanos: 500 }]);
  const spentAfter = (days) => {
    fleet.now += days * 24 * HOUR_MS;
    fleet.accounts.cleanUp();
    return ["run/a", "chain/c"].map((key) => fleet.accounts.spentOn({ key }));
  };
  expect([spentAfter(366), spentAfter(35)]).toEqual([
    [0, 500],
    [0, 0],
  ]);
});

test.each([
  ["America/New_York", "2027-03-14T12:00Z", "2027-03-14", "2027-03-15T04:00Z"],
  ["America/Santiago", "2027-09-04T12:00Z", "2027-09-04", "2027-09-05T04:00Z"],
  ["Asia/Kathmandu", "2027-12-31T18:15Z", "2028-01-01", "2028-01-01T18:15Z"],
])("a day in %s ends at its own midnight, even where the clocks skip that", (timezone, now, label, end) => {
  expect(advanceCalendar(undefined, Date.parse(now), timezone).day).toEqual({ label, endsAt: Date.parse(end) });
});

test("a new time zone applies from the next boundary, and a move westwards does not grant a day twice", () => {
  const tokyo = advanceCalendar(undefined, Date.parse("2027-05-01T00:00Z"), "Asia/Tokyo");
  expect(advanceCalendar(tokyo, tokyo.day.endsAt - 1, "Pacific/Honolulu")).toBe(tokyo);
  expect(advanceCalendar(tokyo, tokyo.day.endsAt, "Pacific/Honolulu").day).toEqual({
    label: "2027-05-01",
    endsAt: Date.parse("2027-05-02T10:00Z"),
  });
});

test("the forecast goes on at the month's rate so far, and the first hour counts as a day", () => {
  const forecast = (time) => forecastMonth(1000, advanceCalendar(undefined, Date.parse(time), "UTC"), Date.parse(time));
  expect(forecast("2027-04-11T00:00Z")).toBe(3000);
  expect(forecast("2027-04-01T00:00Z")).toBe(31_000);
});

test("charges count once, and ids stay closed, whether or not they have been posted when Fleet crashes", () => {
  const fleet = openFleet({});
  const take = (id) =>
    fleet.accounts.take(requestFor(askFor(id, { payers: [{ run: "r", agent: "ada", session: null }] })));
  for (let call = 1; call <= 10; call++) {
    take(`call-${call}`);
    for (const id of [`call-${call}`, "call-1"]) fleet.accounts.close([{ id, nanos: 7 }]);
    if (call % 4 === 0) fleet.accounts.post();
    if (call % 3 === 0) fleet.crash();
    expect(fleet.accounts.spentOn({ key: "run/r" })).toBe(7 * call);
  }
  expect(["call-1", "call-9", "call-10"].map((id) => take(id).kind)).toEqual(["closed", "closed", "closed"]);
  expect(fleet.accounts.openHolds).toBe(0);
});
