import { LRUCache } from "lru-cache";

/** How long another isolate may go on using a token or a secret after it has changed. */
const CACHE_MS = 30_000;

/** Keeps D1 off the path of a run. Misses are not cached, so something new works at once. */
export function briefCache<Value extends NonNullable<unknown>>(): LRUCache<string, Value> {
  // With a resolution, the cache reads the clock from a timer, which dies with the request that set it.
  return new LRUCache({ max: 1000, ttl: CACHE_MS, ttlResolution: 0 });
}
