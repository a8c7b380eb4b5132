/** The wait that a `Retry-After` header asks for, as seconds or as a date. Undefined if it is neither. */
export function parseRetryAfterMs(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  const ms = [Number(header) * 1000, Date.parse(header) - now].find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}
