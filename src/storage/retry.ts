import { MINUTE_MS } from "../contract/limits.ts";

const FIRST_DELAY_MS = 500;

/** The one retry policy: half a second after the first failure, and twice as long after each further one, up to `maxMs`. */
export const retryDelay = (earlierFailures: number, maxMs = MINUTE_MS): number =>
  Math.min(FIRST_DELAY_MS * 2 ** earlierFailures, maxMs);
