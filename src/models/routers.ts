import { isJsonObject } from "../contract/json.ts";
import { isClaude } from "./quirks.ts";
import type { JsonObject, ModelRequest } from "./types.ts";

/** OpenRouter spreads the calls for one model over hosts whose prices differ. */
export const isRouter = (provider: string, baseUrl = ""): boolean =>
  provider === "openrouter" || /(^|\.)openrouter\.ai$/.test(URL.parse(baseUrl)?.hostname ?? "");

/** Keeps a call away from hosts that charge more than its hold allows for. The owner's own limit applies if it is lower. */
export function priceLimitOf({ tuning }: ModelRequest): JsonObject | undefined {
  if (!tuning?.maxPrice) return undefined;
  const { provider } = tuning.extraBody ?? {};
  const own = isJsonObject(provider) && isJsonObject(provider.max_price) ? provider.max_price : {};
  const limits = Object.entries(tuning.maxPrice).map(([kind, ours]) => [
    kind,
    Math.min(ours, Number(own[kind] ?? ours)),
  ]);
  return { provider: { max_price: Object.fromEntries(limits) } };
}

/** Behind a router Claude caches only if it is asked to. Other models do so by themselves. */
export const cacheRequestOf = ({ model, cache, tuning }: ModelRequest) =>
  tuning?.maxPrice && cache && isClaude(model) ? { cache_control: { type: "ephemeral" } } : {};
