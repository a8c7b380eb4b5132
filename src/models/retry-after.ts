/** Parses a `Retry-After` header, in seconds or as a date, into a delay. Undefined if it is invalid. */
export function parseRetryAfterMs(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  const ms = [Number(header) * 1000, Date.parse(header) - now].find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}
