import { LRUCache } from "lru-cache";
import { ownValue } from "../../contract/json.ts";
import { DAY_MS } from "../../contract/limits.ts";
import type { PriceSetting } from "../../contract/settings.ts";
import { splitModel } from "../../models/names.ts";
import type { BilledUsage } from "../../models/types.ts";
import { toDollars, toNanosUp } from "./money.ts";
import {
  CACHE_WRITE_MULTIPLE,
  type ListedTier,
  type Listing,
  NEWER_MODELS,
  OPENAI_HALF_DAY_WRITE_MULTIPLE,
  undated,
} from "./price-table.ts";

/** Whole nano-dollars per million tokens, so that $0.075 and its like are exact. */
type Rates = Omit<ListedTier, "above">;

/** Plain JSON, stored with each call. */
export interface Price {
  rates: Rates;
  /** Ascending. The whole call is billed at the last tier whose `above` its input tokens pass. */
  tiers: { above: number; rates: Rates }[];
  contextWindow?: number;
  /** On a router: its hosts may charge up to this many times the rates. */
  markup?: number;
}

/** At exactly the listed price a router may find no host. A binary fraction, as `STEPS_PER_NANO` needs. */
const ROUTER_MARKUP = 1.25;

const MILLION = 1_000_000;
/** A binary fraction times a token count is exact in floating point, so a hold never rounds below the bill. */
const STEPS_PER_NANO = 256;

export const FREE: Price = {
  rates: { input: 0, cacheRead: 0, cacheWrite: 0, longCacheWrite: 0, output: 0 },
  tiers: [],
};

const published = new LRUCache<string, { price: Price | null }>({ max: 256 });

type Overrides = Record<string, PriceSetting>;
type LookUp = (provider: string, name: string, day: string) => Listing | null;

let packaged: LookUp | undefined;
/** The package is a megabyte of code, so it is loaded only for a model that needs it. */
const loadPackage = async () => (packaged ??= (await import("./price-package.ts")).packagedListing);

/** The owner's price for `PROVIDER/NAME`, else ours, else the package's. Null means that it may not be called. */
export async function findPrice(model: string, overrides: Overrides, now = Date.now()): Promise<Price | null> {
  const isOurs = costsNothing(model) || NEWER_MODELS.has(undated(model));
  return priceFrom(packaged ?? (isOurs ? () => null : await loadPackage()), model, overrides, now);
}

/** `findPrice` for code that cannot wait. */
export async function priceFinder() {
  const lookUp = await loadPackage();
  return (model: string, overrides: Overrides, now = Date.now()) => priceFrom(lookUp, model, overrides, now);
}

function priceFrom(lookUp: LookUp, model: string, overrides: Overrides, now: number): Price | null {
  const setting = ownValue(overrides, model);
  if (!setting) return publishedPrice(lookUp, model, now);
  const contextWindow = setting.context_window ?? publishedPrice(lookUp, model, now)?.contextWindow;
  return statedPrice({ ...setting, context_window: contextWindow });
}

/** The price as its owner states it, whatever is published. */
export function statedPrice(setting: PriceSetting): Price | null {
  const { input, output, cache_read = input, cache_write = input * CACHE_WRITE_MULTIPLE } = setting;
  const longCacheWrite = Math.max(input, cache_write / CACHE_WRITE_MULTIPLE) * OPENAI_HALF_DAY_WRITE_MULTIPLE;
  return toPrice({
    tiers: [{ above: 0, input, output, cacheRead: cache_read, cacheWrite: cache_write, longCacheWrite }],
    contextWindow: setting.context_window,
  });
}

/** The price of a model on a router. Its listing may lack the rate for cache writes, which Claude's hosts charge. */
export function routedPrice(price: Price): Price {
  const withWrites = (rates: Rates): Rates => ({
    ...rates,
    cacheWrite: Math.max(rates.cacheWrite, Math.ceil(rates.input * CACHE_WRITE_MULTIPLE)),
  });
  const tiers = price.tiers.map(({ above, rates }) => ({ above, rates: withWrites(rates) }));
  return { ...price, rates: withWrites(price.rates), tiers, markup: ROUTER_MARKUP };
}

/** The most that a router's host may charge, in dollars per million tokens. */
export const maxPriceOf = ({ rates, markup = 1 }: Price) => ({
  prompt: toDollars(rates.input * markup),
  completion: toDollars(rates.output * markup),
});

/** Nano-dollars, rounded up once where a rate has a fraction of one. */
export function costOf(price: Price, usage: BilledUsage): number {
  const rates = price.tiers.findLast(({ above }) => usage.input_tokens > above)?.rates ?? price.rates;
  const fresh = Math.max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens);
  const long = Math.min(usage.long_cache_write_tokens ?? 0, usage.cache_write_tokens);
  return nanos([
    [fresh, rates.input],
    [usage.cache_read_tokens, rates.cacheRead],
    [usage.cache_write_tokens - long, rates.cacheWrite],
    [long, rates.longCacheWrite],
    [usage.output_tokens, rates.output],
  ]);
}

/** What the same call would have cost with no cache. */
export function uncachedCostOf(price: Price, usage: BilledUsage): number {
  return costOf(price, { ...usage, cache_read_tokens: 0, cache_write_tokens: 0 });
}

/**
 * The most that a call with at most `inputTokens` can cost: `inputNanos + Math.ceil(limit * nanosPerOutputToken)`.
 * Long cache writes are left out, since no request of ours asks for one.
 */
export function worstCase(price: Price, inputTokens: number): { inputNanos: number; nanosPerOutputToken: number } {
  const reachable = [price.rates, ...price.tiers.filter(({ above }) => inputTokens > above).map(({ rates }) => rates)];
  const input = Math.max(...reachable.flatMap((rates) => [rates.input, rates.cacheRead, rates.cacheWrite]));
  const output = Math.max(...reachable.map((rates) => rates.output));
  const { markup = 1 } = price;
  return {
    inputNanos: Math.ceil(nanos([[inputTokens, input]]) * markup),
    nanosPerOutputToken: (nanos([[STEPS_PER_NANO, output]]) * markup) / STEPS_PER_NANO,
  };
}

function nanos(lines: [tokens: number, rate: number][]): number {
  const millionths = lines.reduce((sum, [tokens, rate]) => sum + BigInt(Math.ceil(tokens)) * BigInt(rate), 0n);
  return Number((millionths + BigInt(MILLION - 1)) / BigInt(MILLION));
}

const costsNothing = (model: string) => model.startsWith("scripted/") || model.startsWith("remote/");

/** Remembered for a day at most, because the package has prices that begin on a date. */
function publishedPrice(lookUp: LookUp, model: string, now: number): Price | null {
  const key = `${Math.floor(now / DAY_MS)} ${model}`;
  const known = published.get(key);
  if (known) return known.price;

  if (costsNothing(model)) return FREE;
  const { provider, name } = splitModel(model);
  const day = new Date(now).toISOString().slice(0, 10);
  const listing = NEWER_MODELS.get(undated(model)) ?? lookUp(provider, name, day);
  const price = listing && toPrice(listing);
  published.set(key, { price });
  return price;
}

function toPrice({ tiers: [base, ...longer], contextWindow }: Listing): Price | null {
  if (!base) return null;
  return {
    rates: toRates(base),
    tiers: longer.map((tier) => ({ above: tier.above, rates: toRates(tier) })),
    ...(contextWindow !== undefined && { contextWindow }),
  };
}

function toRates(tier: ListedTier): Rates {
  return {
    input: toNanosUp(tier.input),
    cacheRead: toNanosUp(tier.cacheRead),
    cacheWrite: toNanosUp(tier.cacheWrite),
    longCacheWrite: toNanosUp(tier.longCacheWrite),
    output: toNanosUp(tier.output),
  };
}
