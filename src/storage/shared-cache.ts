import { LRUCache } from "lru-cache";

export interface CacheScope<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): void;
  delete(key: string): void;
  clear(): void;
}

/** One size limit for all the objects in an isolate. Each opens a scope, and sees only its own entries. */
export function sharedCache<Value extends object>(maxSize: number, sizeOf: (value: Value) => number) {
  const cache = new LRUCache<string, Value>({ maxSize, sizeCalculation: sizeOf });
  let scopes = 0;
  return (): CacheScope<Value> => {
    const prefix = `${++scopes}/`;
    return {
      get: (key) => cache.get(prefix + key),
      set(key, value) {
        // A value is measured only when it is new to the cache, and this one may have grown.
        cache.delete(prefix + key);
        cache.set(prefix + key, value);
      },
      delete: (key) => cache.delete(prefix + key),
      clear() {
        for (const key of [...cache.keys()]) if (key.startsWith(prefix)) cache.delete(key);
      },
    };
  };
}
