import * as z from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";

const UNIT_MS = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: 1000 };
const DURATION = /^(?:(?<d>\d+)d)? ?(?:(?<h>\d+)h)? ?(?:(?<m>\d+)m)? ?(?:(?<s>\d+)s)?$/;
const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:\d\d)?$/;

/** `15m` or `1h30m` in milliseconds; zero if the text is no duration. */
export function parseDuration(text: string): number {
  const parts = DURATION.exec(text)?.groups ?? {};
  return Object.entries(UNIT_MS).reduce((sum, [unit, ms]) => sum + Number(parts[unit] ?? 0) * ms, 0);
}

/** A date with a time of day. Without an offset it is `local`, and `ms` is what that clock shows, read as UTC. */
export function parseDateTime(text: string): { ms: number; local: boolean } | undefined {
  const [, date, time, seconds = ":00", offset] = DATE_TIME.exec(text.toUpperCase()) ?? [];
  const iso = `${date}T${time}${seconds}${offset ?? "Z"}`;
  // Date.parse alone would take 30 February for 2 March.
  const isReal = z.iso.datetime({ offset: true }).safeParse(iso).success;
  return isReal ? { ms: Date.parse(iso), local: offset === undefined } : undefined;
}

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
