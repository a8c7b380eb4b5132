import { Cron } from "croner";
import { DAY_MS } from "../../contract/limits.ts";

export interface Period {
  /** 2026-12-26 for a day, 2026-12 for a month. */
  label: string;
  endsAt: number;
}

export interface Calendar {
  day: Period;
  month: Period;
}

/**
 * The day and month in force at `now`. A period keeps the end that it began with, so a new time zone applies from
 * the next boundary. Labels never go back, so a move westwards lengthens a day and does not grant its cap twice.
 */
export function advanceCalendar(before: Calendar | undefined, now: number, timezone: string): Calendar {
  if (before && now < before.day.endsAt && now < before.month.endsAt) return before;

  const today = new Intl.DateTimeFormat("sv-SE", { timeZone: timezone }).format(now);
  const label = before && before.day.label > today ? before.day.label : today;
  const next = (pattern: string) => new Cron(pattern, { timezone }).nextRun(new Date(now))?.getTime() ?? Infinity;
  return {
    day: { label, endsAt: next("0 0 * * *") },
    month: { label: label.slice(0, "YYYY-MM".length), endsAt: next("0 0 1 * *") },
  };
}

/** What the month will cost if it goes on as it began. The first day counts as whole, or one call would say thousands. */
export function forecastMonth(spent: number, { day, month }: Calendar, now: number): number {
  const daysGone = Number(day.label.slice(-2)) - Math.min(1, (day.endsAt - now) / DAY_MS);
  const daysLeft = (month.endsAt - now) / DAY_MS;
  return Math.round(spent + (spent / Math.max(1, daysGone)) * daysLeft);
}
