import type { Tokens } from "./types.ts";

/** Nano-dollars per token. Kept separate from the product's prices, so that a wrong price fails a test. */
export interface ListPrice extends Tokens {
  contextWindow: number;
}

const HAIKU = { fresh: 1000, cacheRead: 100, cacheWrite: 1250, output: 5000, contextWindow: 200_000 };

const LIST: Record<string, ListPrice> = {
  "claude-haiku-4-5": HAIKU,
  "claude-sonnet-4-6": { fresh: 3000, cacheRead: 300, cacheWrite: 3750, output: 15_000, contextWindow: 1_000_000 },
  "claude-sonnet-5-6": { fresh: 2000, cacheRead: 100, cacheWrite: 2500, output: 10_000, contextWindow: 1_000_000 },
  "gpt-4o-mini": { fresh: 150, cacheRead: 75, cacheWrite: 150, output: 600, contextWindow: 128_000 },
};

/** A model that is not listed costs what Haiku 4.5 does; this is the entry of the settings' `prices` that says so. */
export const UNLISTED_PRICE_SETTING = {
  input: 1,
  cache_read: 0.1,
  cache_write: 1.25,
  output: 5,
  context_window: 200_000,
};

export const priceOf = (model: string, added: Record<string, ListPrice>) => added[model] ?? LIST[model] ?? HAIKU;

export const nanosFor = (price: ListPrice, usage: Partial<Tokens>) =>
  Object.entries(usage).reduce((sum, [kind, tokens]) => sum + tokens * price[kind], 0);
