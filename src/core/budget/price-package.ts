import { calcPrice, findProvider, type MatchLogic, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices";
import {
  CACHE_WRITE_MULTIPLE,
  type ListedTier,
  type Listing,
  OPENAI_HALF_DAY_WRITE_MULTIPLE,
  undated,
} from "./price-table.ts";

const PROVIDER_IDS = new Map([
  ["gemini", "google"],
  ["workers-ai", "cloudflare"],
]);

/** Charges by the token, and charges for what we never ask for. Any other, such as one a request, has no bound here. */
const BOUNDED_CHARGE = /_mtok$|_searches_kcount$|audio|document/;

/** What @pydantic/genai-prices lists for exactly this model on `day` (YYYY-MM-DD), if a hold can bound it. */
export function packagedListing(provider: string, name: string, day: string): Listing | null {
  const model = findModel(PROVIDER_IDS.get(provider) ?? provider, name.toLowerCase());
  if (!model) return null;

  const sheets = sheetsInForce(model, day);
  // An empty sheet means "free" for some models and "it depends" for others.
  const isComplete = (sheet: ModelPrice) => name.endsWith(":free") || ("input_mtok" in sheet && "output_mtok" in sheet);
  const isBounded = (sheet: ModelPrice) => Object.keys(sheet).every((charge) => BOUNDED_CHARGE.test(charge));
  if (sheets.length === 0 || !sheets.every((sheet) => isComplete(sheet) && isBounded(sheet))) return null;

  const starts = sheets
    .flatMap((sheet) => Object.values(sheet))
    .flatMap((rate) => (typeof rate === "object" ? rate.tiers.map(({ start }) => start) : []));
  const tiers = [...new Set([0, ...starts])].sort((a, b) => a - b).map((above) => dearestTier(sheets, above));
  return { tiers, contextWindow: model.context_window };
}

/** The package matches providers and models by prefix, which would give a new model the price of an old one. */
function findModel(providerId: string, name: string): ModelInfo | null {
  if (findProvider({ providerId })?.id !== providerId) return null;
  const model = calcPrice({}, name, { providerId })?.model;
  if (!model) return null;
  const names = [model.id, ...spelledOut(model.match)].map((known) => known.toLowerCase());
  return names.includes(name) || names.includes(undated(name)) ? model : null;
}

function spelledOut(match: MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(spelledOut);
  if ("and" in match) return match.and.flatMap(spelledOut);
  if ("equals" in match) return [match.equals];
  if ("starts_with" in match) return [match.starts_with];
  return "contains" in match ? [match.contains] : [];
}

/** The latest sheet that has begun, with those that replace it at some hours of the day. */
function sheetsInForce({ prices }: ModelInfo, day: string): ModelPrice[] {
  if (!Array.isArray(prices)) return [prices];
  const latest = prices.findLastIndex(
    ({ constraint }) => !constraint || (constraint.type === "start_date" && constraint.start_date <= day),
  );
  return prices
    .filter(({ constraint }, index) => index === latest || (index > latest && constraint?.type === "time_of_date"))
    .map((conditional) => conditional.prices);
}

function dearestTier(sheets: ModelPrice[], above: number): ListedTier {
  const highestRate = (charges: RegExp) => {
    const rates = sheets
      .flatMap((sheet) => Object.entries(sheet))
      .flatMap(([charge, rate]) => {
        if (rate === undefined || !charges.test(charge)) return [];
        return typeof rate === "number"
          ? rate
          : (rate.tiers.findLast(({ start }) => start <= above)?.price ?? rate.base);
      });
    return rates.length > 0 ? Math.max(...rates) : undefined;
  };
  const input = highestRate(/^input_mtok$/) ?? 0;
  const listedWrite = highestRate(/^cache_write_mtok$/);
  // A write listed below the input rate is a storage fee, paid on top of it.
  const cacheWrite = listedWrite !== undefined && listedWrite < input ? input + listedWrite : listedWrite;
  const longWrite = cacheWrite && (cacheWrite / CACHE_WRITE_MULTIPLE) * OPENAI_HALF_DAY_WRITE_MULTIPLE;
  return {
    above,
    input,
    cacheRead: highestRate(/^cache_read_mtok$/) ?? input,
    cacheWrite: cacheWrite ?? input,
    longCacheWrite: highestRate(/^cache_write_1h_mtok$/) ?? longWrite ?? input,
    // Usage does not say which kind of output a token was.
    output: highestRate(/^output_(?!audio).*mtok$/) ?? 0,
  };
}
