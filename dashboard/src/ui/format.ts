import type { Usage } from "../../../src/contract/runs.ts";

const money = (options: Intl.NumberFormatOptions) =>
  new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", ...options });
const CENTS = money({});
const SMALL = money({ minimumFractionDigits: 4 });
const TINY = money({ maximumSignificantDigits: 2 });

/** A call often costs less than a cent, and must not look free. */
export function dollars(usd: number): string {
  const size = Math.abs(usd);
  return (size === 0 || size >= 0.1 || Number(size.toFixed(2)) === size ? CENTS : size >= 0.001 ? SMALL : TINY).format(
    usd,
  );
}

export const count = (value: number) => value.toLocaleString("en-US");
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const bytes = (size: number) => (size < 1000 ? `${size} B` : `${count(Math.round(size / 100) / 10)} kB`);

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** "3 min ago" or "in 2 h", for a time that is this far ahead. */
export function relative(aheadMs: number): string {
  const seconds = Math.abs(aheadMs) / 1000;
  if (seconds < 5) return "just now";
  const [size, unit] =
    seconds < 60 ? [1, "s"] : seconds < 3570 ? [60, "min"] : seconds < 172_800 ? [3600, "h"] : [86_400, "d"];
  const span = `${Math.round(seconds / size)} ${unit}`;
  return aheadMs < 0 ? `${span} ago` : `in ${span}`;
}

export const dateTime = (time: string | number) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Turns "timed_out" into "Timed out". */
export const humanize = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replace(/[_.]/g, " ");

/** As YYYY-MM-DD. */
export const dayOf = (time: number, timeZone: string) => new Date(time).toLocaleDateString("sv-SE", { timeZone });

export function tokens({ input_tokens, cache_read_tokens, output_tokens }: Usage): string {
  const cached = cache_read_tokens > 0 ? ` (${count(cache_read_tokens)} cached)` : "";
  return `${count(input_tokens)} in${cached}, ${count(output_tokens)} out`;
}
