/** Dollars per million tokens, as providers publish them. */
export interface ListedTier {
  /** The whole call is billed at this tier once its input has more tokens than this. */
  above: number;
  input: number;
  cacheRead: number;
  cacheWrite: number;
  longCacheWrite: number;
  output: number;
}

export interface Listing {
  /** Ascending, and the first is above zero tokens. */
  tiers: ListedTier[];
  contextWindow?: number;
}

/** What both providers add to the input rate for a cache write of the default length. */
export const CACHE_WRITE_MULTIPLE = 1.25;
const ANTHROPIC_HOUR_WRITE_MULTIPLE = 2;
export const OPENAI_HALF_DAY_WRITE_MULTIPLE = 2.5;
const OPENAI_LONG_INPUT_TOKENS = 272_000;

type Rates = Pick<ListedTier, "input" | "cacheRead" | "output">;

const tier = (above: number, rates: Rates, longWriteMultiple: number): ListedTier => ({
  above,
  ...rates,
  cacheWrite: rates.input * CACHE_WRITE_MULTIPLE,
  longCacheWrite: rates.input * longWriteMultiple,
});

const claude = (rates: Rates): Listing => ({
  tiers: [tier(0, rates, ANTHROPIC_HOUR_WRITE_MULTIPLE)],
  contextWindow: 1_000_000,
});

function gpt(rates: Rates): Listing {
  const long = { input: rates.input * 2, cacheRead: rates.cacheRead * 2, output: rates.output * 1.5 };
  return {
    tiers: [
      tier(0, rates, OPENAI_HALF_DAY_WRITE_MULTIPLE),
      tier(OPENAI_LONG_INPUT_TOKENS, long, OPENAI_HALF_DAY_WRITE_MULTIPLE),
    ],
  };
}

/** Models that are newer than @pydantic/genai-prices, as priced in December 2026. Remove a row once it knows them. */
export const NEWER_MODELS: ReadonlyMap<string, Listing> = new Map([
  ["anthropic/claude-fable-5-2", claude({ input: 8, cacheRead: 0.2, output: 40 })],
  ["anthropic/claude-opus-5-6", claude({ input: 4, cacheRead: 0.2, output: 20 })],
  ["anthropic/claude-sonnet-5-6", claude({ input: 2, cacheRead: 0.1, output: 10 })],
  ["openai/gpt-6.3-astra", gpt({ input: 8, cacheRead: 0.4, output: 40 })],
  ["openai/gpt-6.2-sol", gpt({ input: 2, cacheRead: 0.1, output: 10 })],
  ["openai/gpt-6.1-terra", gpt({ input: 1, cacheRead: 0.05, output: 5 })],
]);

/** A snapshot's name without its date, or `-latest`. */
export const undated = (name: string) => name.replace(/[-@](20\d{6}|20\d\d-\d\d-\d\d|latest)$/, "");
