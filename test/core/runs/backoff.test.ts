import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isUnattended } from "../../../src/core/hooks.ts";
import { addFailure, hasWaitedEnough, NO_FAILURES, retryTime } from "../../../src/core/runs/model-call/backoff.ts";

const MINUTE = 60_000;
const randoms = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 1, maxLength: 10 });

/** The times at which a run calls a provider that always fails in this way. */
function triesOf(failure, { jitter = [0.5], ...context }) {
  const times = [];
  let failures = NO_FAILURES;
  for (let now = 0; now !== undefined; ) {
    times.push(now);
    const random = jitter[times.length % jitter.length];
    const retryAt = retryTime({ fault: "transient", ...failure }, failures, { now, random, ...context });
    const charge = { estimated: failure.billable };
    failures = addFailure(failures, { reason: failure.fault ?? "transient", charge, retryAt, at: now });
    now = retryAt;
  }
  return times;
}

test.for([
  { isUnattended: false, billable: false, lastAt: MINUTE, mostTries: 16 },
  { isUnattended: true, billable: false, lastAt: 60 * MINUTE, mostTries: 127 },
  { isUnattended: false, billable: true, lastAt: MINUTE, mostTries: 6 },
  { isUnattended: true, billable: true, lastAt: 60 * MINUTE, mostTries: 9 },
])("the last of at most $mostTries tries is at $lastAt ms, whatever the jitter", async (expected) => {
  const { isUnattended, billable, lastAt, mostTries } = expected;
  const property = fc.property(randoms, (jitter) => {
    const times = triesOf({ billable }, { isUnattended, jitter });
    expect(times.at(-1)).toBe(lastAt);
    expect(times.length).toBeLessThanOrEqual(mostTries);
  });
  await fc.assert(property, { seed: 17 });
});

test("a wait that the provider asks for is never cut short, and one that is too long ends the tries", () => {
  const asking = (minutes, isUnattended) =>
    triesOf({ retryAfterMs: minutes * MINUTE }, { isUnattended, isFollowed: true });
  expect(asking(2, false)).toEqual([0, 2 * MINUTE]);
  expect(asking(25, false)).toEqual([0]);
  expect(asking(25, true)).toEqual([0, 25, 50, 75].map((minutes) => minutes * MINUTE));
  expect(asking(61, true)).toEqual([0]);
});

test("output that the provider cannot parse is asked for four times, and a refusal once", () => {
  expect(triesOf({ fault: "malformed" }, {})).toEqual([0, 0, 0, 0]);
  for (const fault of ["account", "rejected", "context_overflow"]) expect(triesOf({ fault }, {})).toEqual([0]);
});

test("a queued run that has not had its tries waits up to an hour, unless its caller is there", () => {
  const waited = (minutes, isFollowed) =>
    hasWaitedEnough({ since: 0, tries: 1 }, { now: minutes * MINUTE, isFollowed });
  expect([waited(0.9, true), waited(1, true), waited(59, false), waited(60, false)]).toEqual([
    false,
    true,
    false,
    true,
  ]);
});

test.for([
  [{ trigger: "api" }, false],
  [{ trigger: "cron", origin: "morning" }, true],
  [{ trigger: "webhook", origin: "tickets" }, true],
  [{ trigger: "email" }, true],
  [{ trigger: "delegate" }, false],
  [{ trigger: "delegate", unattended: true }, true],
])("%o is unattended: %s", ([request, expected]) => {
  const featureHooks = [{ triggers: { email: {} } }];
  expect(isUnattended({ featureHooks }, request)).toBe(expected);
});
