import { useNow } from "../api/clock.ts";
import { dateTime, duration, relative } from "./format.ts";

export function RelativeTime({ at }: { at: string | number }) {
  const time = new Date(at);
  return (
    <time dateTime={time.toISOString()} title={dateTime(at)}>
      {relative(time.getTime() - useNow())}
    </time>
  );
}

/** The time between `from` and `to`, or until now if `to` is not set. */
export function Elapsed({ from, to }: { from: string; to: string | null | undefined }) {
  return to ? duration(Date.parse(to) - Date.parse(from)) : <Since from={from} />;
}

const Since = ({ from }: { from: string }) => duration(useNow() - Date.parse(from));

export function TimeLeft({ until }: { until: string }) {
  const left = Date.parse(until) - useNow();
  return (
    <time dateTime={until} title={dateTime(until)}>
      {left > 0 ? `${duration(left)} left` : "Time is up"}
    </time>
  );
}
