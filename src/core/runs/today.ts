import { LRUCache } from "lru-cache";
import type { Runtime } from "./runtime.ts";

/** Creating a formatter takes longer than the rest of starting a run. */
const formats = new LRUCache<string, Record<"weekday" | "time", Intl.DateTimeFormat>>({
  max: 8,
  memoMethod: (timeZone) => ({
    weekday: new Intl.DateTimeFormat("en", { timeZone, weekday: "long" }),
    time: new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }),
  }),
});

/** Formatted like 2026-12-26 and 09:30. */
export function localTime(now: number, timeZone: string): { day: string; time: string } {
  const [day = "", time = ""] = formats.memo(timeZone).time.format(now).split(" ");
  return { day, time };
}

export const localWeekday = (now: number, timeZone: string): string => formats.memo(timeZone).weekday.format(now);

/** YYYY-MM-DD, in the fleet's time zone. */
export async function todayOf({ fleet, now }: Pick<Runtime, "fleet" | "now">): Promise<string> {
  return localTime(now(), (await fleet.current()).settings.timezone).day;
}
