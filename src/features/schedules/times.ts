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
