import { LRUCache } from "lru-cache";

/** How long another isolate may keep using a token or a secret after it has changed. */
const CACHE_MS = 30_000;

/** Saves runs a D1 query. Misses are not cached, so a new token or secret works immediately. */
export function shortLivedCache<Value extends NonNullable<unknown>>(): LRUCache<string, Value> {
  // With a resolution, the cache reads the clock from a timer, which dies with the request that set it.
  return new LRUCache({ max: 1000, ttl: CACHE_MS, ttlResolution: 0 });
}
