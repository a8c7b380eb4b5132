import { isJsonObject } from "../contract/json.ts";
import { isClaude } from "./quirks.ts";
import type { JsonObject, ModelRequest } from "./types.ts";

/** OpenRouter spreads the calls for one model over hosts whose prices differ. */
export const isRouter = (provider: string, baseUrl = ""): boolean =>
  provider === "openrouter" || /(^|\.)openrouter\.ai$/.test(URL.parse(baseUrl)?.hostname ?? "");

/** Excludes hosts that charge more than the call's hold covers. The owner's limit applies if it is lower. */
export function maxPriceField({ tuning }: ModelRequest): JsonObject | undefined {
  if (!tuning?.maxPrice) return undefined;
  const { provider } = tuning.extraBody ?? {};
  const configured = isJsonObject(provider) && isJsonObject(provider.max_price) ? provider.max_price : {};
  const lower = (kind: string, limit: number) => Math.min(limit, Number(configured[kind] ?? limit));
  const limits = Object.entries(tuning.maxPrice).map(([kind, limit]) => [kind, lower(kind, limit)]);
  return { provider: { max_price: Object.fromEntries(limits) } };
}

/** Through a router, Claude caches only on request. Other models cache automatically. */
export const cacheControlField = ({ model, cache, tuning }: ModelRequest) =>
  tuning?.maxPrice && cache && isClaude(model) ? { cache_control: { type: "ephemeral" } } : {};
