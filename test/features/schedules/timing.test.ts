import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nextSlot, nextSlots } from "../../../src/features/schedules/timing.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const iso = (ms) => new Date(ms).toISOString().slice(0, 16);
const slots = (timing, from, count = 3) =>
  nextSlots({ timezone: "UTC", ...timing }, Date.parse(`${from}Z`), count).map(iso);

test.each([
  ["30 1 * * *", "America/New_York", "2027-11-06T00:00", ["2027-11-06T05:30", "2027-11-07T05:30", "2027-11-08T06:30"]],
  ["30 2 * * *", "America/New_York", "2027-03-13T00:00", ["2027-03-13T07:30", "2027-03-14T07:00", "2027-03-15T06:30"]],
  // The gap ends at midnight.
  ["30 23 * * *", "America/Nuuk", "2027-03-26T12:00", ["2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"]],
  // 30 December was left out altogether.
  ["0 9 * * *", "Pacific/Apia", "2011-12-29T00:00", ["2011-12-29T19:00", "2011-12-30T10:00", "2011-12-30T19:00"]],
  ["0 0 29 2 *", "UTC", "2027-01-01T00:00", ["2028-02-29T00:00", "2032-02-29T00:00", "2036-02-29T00:00"]],
  ["0 0 13 * 5", "UTC", "2027-01-05T00:00", ["2027-01-08T00:00", "2027-01-13T00:00", "2027-01-15T00:00"]],
  ["@daily", "Asia/Kathmandu", "2027-01-01T00:00", ["2027-01-01T18:15", "2027-01-02T18:15", "2027-01-03T18:15"]],
])("%s in %s fires once for each time that it names", (cron, timezone, from, expected) => {
  expect(slots({ cron, timezone }, from)).toEqual(expected);
});

test("0, 7 and SUN are Sunday, and 1 is Monday", () => {
  const first = (day) => slots({ cron: `0 9 * * ${day}` }, "2027-01-01T00:00", 1)[0];
  expect(["0", "7", "SUN", "sun"].map(first)).toEqual(Array(4).fill("2027-01-03T09:00"));
  expect(first("1")).toBe("2027-01-04T09:00");
});

test("a sixth, leading field is seconds", () => {
  const from = Date.parse("2027-01-01T00:00:00.500Z");
  expect(nextSlots({ cron: "*/20 * * * * *", timezone: "UTC" }, from, 2)).toEqual([from + 19_500, from + 39_500]);
});

test("`every` keeps to one grid, whenever it is asked", () => {
  expect(slots({ every: "15m" }, "2027-01-01T00:07")).toEqual(slots({ cron: "*/15 * * * *" }, "2027-01-01T00:00"));
  expect(slots({ every: "1h30m" }, "2027-01-01T00:00", 2)).toEqual(["2027-01-01T01:30", "2027-01-01T03:00"]);
});

test("`at` has one slot, in its time zone unless it has an offset", () => {
  const once = (at) => slots({ at, timezone: "Europe/Paris" }, "2027-01-01T00:00");
  expect(once("2027-07-01 09:00")).toEqual(["2027-07-01T07:00"]);
  expect(once("2027-07-01T09:00:00-04:00")).toEqual(["2027-07-01T13:00"]);
  expect(once("2027-03-28 02:30")).toEqual(["2027-03-28T01:00"]);
  expect(once("2026-07-01 09:00")).toEqual([]);
});

describe("around every change of the clocks in 2027, in every zone", () => {
  const STEP = 15 * MINUTE;

  /** What the zone's clocks show, worked out in another way than the code under test does it. */
  function clockOf(timeZone) {
    const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
    return (instant) => Date.parse(`${format.format(instant).replace(" ", "T")}Z`);
  }

  const byRule = new Map();
  for (const timezone of Intl.supportedValuesOf("timeZone")) {
    const clock = clockOf(timezone);
    const changes = (from, to) => clock(to) - clock(from) !== to - from;
    for (let week = Date.UTC(2027, 0); week < Date.UTC(2028, 0); week += 14 * DAY) {
      if (!changes(week, week + 14 * DAY)) continue;
      let day = week;
      while (!changes(day, day + DAY)) day += DAY;
      const instants = Array.from({ length: (3 * DAY) / STEP }, (_, index) => day - DAY + index * STEP);
      const walls = instants.map(clock);
      byRule.set(walls.join() + day, { timezone, instants, walls });
    }
  }
  const changes = [...byRule.values()];

  /** Walks the clock. Times of day fire when it first reaches them; an interval fires whenever it shows a match. */
  function walk({ instants, walls }, minutes, hours) {
    const matches = (wall) =>
      minutes.includes(new Date(wall).getUTCMinutes()) && hours.includes(new Date(wall).getUTCHours());
    let reached = walls[0];
    return instants.filter((_, index) => {
      if (hours.length === 24) return index > 0 && matches(walls[index]);
      let fires = false;
      for (; reached < walls[index]; reached += STEP) fires ||= matches(reached + STEP);
      return fires;
    });
  }

  const HOURS = Array.from({ length: 24 }, (_, hour) => hour);
  const someMinutes = fc.subarray([0, 15, 30, 45], { minLength: 1 });
  const someHours = fc.oneof(
    fc.subarray([0, 1, 2, 3, 4, 22, 23], { minLength: 1 }).map((hours) => ({ hours, field: hours.join() })),
    fc
      .integer({ min: 2, max: 6 })
      .map((step) => ({ hours: HOURS.filter((hour) => hour % step === 0), field: `*/${step}` })),
    fc.constant({ hours: HOURS, field: "*" }),
  );

  test("there are changes of many kinds", () => expect(changes.length).toBeGreaterThan(30));

  test("the next slot, from any moment, is the one that walking the clock finds", async () => {
    const moments = fc.array(fc.integer({ min: DAY, max: 2 * DAY }), { minLength: 3, maxLength: 3 });
    for (const [seed, change] of changes.entries()) {
      const property = fc.property(someMinutes, someHours, moments, (minutes, { hours, field }, offsets) => {
        const timing = { cron: `${minutes.join()} ${field} * * *`, timezone: change.timezone };
        const expected = walk(change, minutes, hours);
        const [start] = change.instants;
        const near = expected.filter((slot) => slot > start + DAY - HOUR && slot < start + 2 * DAY + HOUR);
        expect(nextSlots(timing, start + DAY - HOUR, near.length).map(iso), timing.timezone).toEqual(near.map(iso));
        for (const from of offsets.map((offset) => start + offset)) {
          const next = expected.find((slot) => slot > from);
          if (next) expect(nextSlot(timing, from), timing.timezone).toBe(next);
        }
      });
      await fc.assert(property, { seed, numRuns: 5 });
    }
  });
});
