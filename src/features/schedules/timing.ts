import { Cron, CronPattern } from "croner";
import { CRON_OPTIONS, type ScheduleSpec } from "./config.ts";
import { instantOf, parseDateTime, parseDuration, wallTimeOf } from "./times.ts";

export type Timing = Pick<ScheduleSpec, "cron" | "every" | "at" | "timezone">;

/** The first slot later than `after`, if any. It depends on nothing stored, so no restart or edit shifts it. */
export function nextSlot({ cron, every, at, timezone }: Timing, after: number): number | null {
  if (cron !== undefined) return nextOfCron(cron, timezone, after);
  if (every !== undefined) return (Math.floor(after / parseDuration(every)) + 1) * parseDuration(every);
  const once = parseInstant(at ?? "", timezone);
  return once !== undefined && once > after ? once : null;
}

export function nextSlots(timing: Timing, after: number, count: number): number[] {
  const slots: number[] = [];
  while (slots.length < count) {
    const slot = nextSlot(timing, slots.at(-1) ?? after);
    if (slot === null) break;
    slots.push(slot);
  }
  return slots;
}

/** Parses a date and time, in `timezone` unless it has an offset. */
export function parseInstant(text: string, timezone: string): number | undefined {
  const time = parseDateTime(text);
  return time?.local ? instantOf(time.ms, timezone) : time?.ms;
}

function nextOfCron(pattern: string, timezone: string, after: number): number | null {
  const next = (cron: Cron, from: number) => cron.nextRun(new Date(from))?.getTime() ?? null;
  // A pattern that matches every hour is an interval, which stays regular when the clocks change.
  if (new CronPattern(pattern, undefined, CRON_OPTIONS).hour.every(Boolean))
    return next(new Cron(pattern, { ...CRON_OPTIONS, timezone }), after);

  // Any other pattern names times of day, and each fires once. On its own, croner would double or drop those of `0
  // 1-23/2 * * *`, and drop a day whose gap ends at midnight.
  const walls = new Cron(pattern, { ...CRON_OPTIONS, utcOffset: 0 });
  for (let wall = next(walls, wallTimeOf(after, timezone)); wall !== null; wall = next(walls, wall)) {
    const slot = instantOf(wall, timezone);
    if (slot > after) return slot;
  }
  return null;
}
