import { useNow } from "../api/clock.ts";
import { dateTime, duration, relative } from "./format.ts";

export function Ago({ at }: { at: string | number }) {
  const time = new Date(at);
  return (
    <time dateTime={time.toISOString()} title={dateTime(at)}>
      {relative(time.getTime() - useNow())}
    </time>
  );
}

/** From one time to another, or to now while there is no other. */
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
