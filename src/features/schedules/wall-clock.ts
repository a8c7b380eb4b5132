import { DAY_MS } from "../../contract/limits.ts";

// A wall time is what a zone's clocks show, as milliseconds read as if it were UTC.

const formats = new Map<string, Intl.DateTimeFormat>();

export function wallTimeOf(instant: number, timeZone: string): number {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
  return instant + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** When the clocks first reach a wall time: its first pass if it is repeated, the end of the gap if it is left out. */
export function instantOf(wall: number, timeZone: string): number {
  const underOffsetAt = (instant: number) => wall - (wallTimeOf(instant, timeZone) - instant);
  const candidates = [underOffsetAt(wall - DAY_MS), underOffsetAt(wall + DAY_MS)];
  let early = Math.min(...candidates);
  let late = Math.max(...candidates);
  if (wallTimeOf(early, timeZone) === wall) return early;
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (wallTimeOf(middle, timeZone) < wall) early = middle;
    else late = middle;
  }
  return late;
}
