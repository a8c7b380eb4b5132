import { calcPrice, findProvider } from "@pydantic/genai-prices";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { costOf, priceFinder, uncachedCostOf, worstCase } from "../../../src/core/budget/prices.ts";

const findPrice = await priceFinder();
const priceOf = (model, overrides = {}) => findPrice(model, overrides);
const used = (fresh, read, write, output) => ({
  input_tokens: fresh + read + write,
  cache_read_tokens: read,
  cache_write_tokens: write,
  output_tokens: output,
});

test("each kind of token is billed at its own rate", () => {
  const haiku = priceOf("anthropic/claude-haiku-4-5");
  const usage = used(1000, 2000, 500, 300);
  expect(costOf(haiku, usage)).toBe(3_325_000);
  expect(costOf(haiku, { ...usage, long_cache_write_tokens: 500 })).toBe(3_700_000);
  expect(uncachedCostOf(haiku, { ...usage, long_cache_write_tokens: 500 })).toBe(5_000_000);
  expect(haiku.contextWindow).toBe(200_000);
  expect(JSON.parse(JSON.stringify(haiku))).toStrictEqual(haiku);
});

test("decimal rates do not drift, and a fraction of a nano-dollar is rounded up once", () => {
  expect(costOf(priceOf("openai/gpt-4o-mini"), used(0, 999_999, 0, 0))).toBe(74_999_925);
  expect(costOf(priceOf("a/b", { "a/b": { input: 0.1 * 3, output: 1.1 } }), used(1e6, 0, 0, 1e6))).toBe(1_400_000_000);
  expect(costOf(priceOf("a/b", { "a/b": { input: 0.0001, output: 0.0001 } }), used(3, 0, 0, 3))).toBe(1);
});

test.each([
  ["anthropic/claude-haiku-5-5", 100_000, 100, 500, 500, 2500],
  ["openai/gpt-6.2-sol", 272_000, 2000, 10_000, 4000, 15_000],
])("past its length tier, all of a call to %s costs more", (model, edge, input, output, longInput, longOutput) => {
  expect(costOf(priceOf(model), used(edge, 0, 0, 10))).toBe(edge * input + 10 * output);
  expect(costOf(priceOf(model), used(edge + 1, 0, 0, 10))).toBe((edge + 1) * longInput + 10 * longOutput);
});

test("the owner's price wins, keeps the known window, and fills in cache rates at their dearest", () => {
  const model = "anthropic/claude-sonnet-5-6";
  const price = priceOf(model, { [model]: { input: 4, output: 8 } });
  expect([costOf(price, used(0, 1, 0, 0)), costOf(price, used(0, 0, 1, 0))]).toEqual([4000, 5000]);
  expect(price.contextWindow).toBe(1_000_000);
  expect(costOf(priceOf(model), used(1, 1, 1, 1))).toBe(2000 + 100 + 2500 + 10_000);
});

test("scripted models are free unless priced", () => {
  expect(costOf(priceOf("scripted/demo"), used(9, 9, 9, 9))).toBe(0);
  expect(costOf(priceOf("scripted/demo", { "scripted/demo": { input: 1, output: 1 } }), used(1, 0, 0, 1))).toBe(2000);
});

test.each([
  "anthropic/claude-haiku-4-5-20251001",
  "anthropic/claude-sonnet-4-20250514",
  "anthropic/claude-opus-5-6-20261101",
  "openai/gpt-4o-2024-08-06",
  "openrouter/anthropic/claude-haiku-4.5",
  "gemini/gemini-2.5-flash",
  "workers-ai/@cf/meta/llama-3.3-70b-instruct-fp8-fast",
])("%s has a price", (model) => {
  expect(priceOf(model).rates.output).toBeGreaterThan(0);
});

test.each([
  "anthropic/claude-haiku-4-5-ultra",
  "anthropic/claude-opus-4-10",
  "anthropic/claude-sonnet-5-7",
  "openai/gpt-5-nano-2",
  "openai/gpt-4o-2027-01-01",
  "my-openai/gpt-4o",
  "ollama/llama3",
  "perplexity/sonar",
  "constructor",
])("%s does not borrow a price", (model) => {
  expect(priceOf(model)).toBeNull();
});

test("a price that depends on the hour is taken at its dearest, and one that begins on a date begins then", () => {
  expect(costOf(findPrice("deepseek/deepseek-chat", {}, Date.parse("2026-12-01T20:00Z")), used(0, 0, 0, 1))).toBe(1100);
  const on = (day) => costOf(findPrice("openai/gpt-5.6-sol", {}, Date.parse(day)), used(1, 0, 0, 0));
  expect([on("2026-08-20"), on("2026-08-21")]).toEqual([5000, 4000]);
});

test("every Claude model costs what the package itself works out", () => {
  for (const { id } of findProvider({ providerId: "anthropic" }).models) {
    for (const usage of [used(1000, 2000, 500, 300), used(100_000, 0, 0, 1), used(250_000, 2000, 500, 300)]) {
      const dollars = calcPrice(usage, id, { providerId: "anthropic" }).total_price;
      expect(costOf(priceOf(`anthropic/${id}`), usage), id).toBe(Math.round(dollars * 1e9));
    }
  }
});

test("no call within its bounds costs more than its hold", async () => {
  const rate = fc.oneof(
    fc.double({ min: 0, max: 1000, noNaN: true }),
    fc.nat(1e8).map((millionths) => millionths / 1e6),
  );
  const setting = fc.record(
    { input: rate, output: rate, cache_read: rate, cache_write: rate },
    { requiredKeys: ["input", "output"] },
  );
  const price = fc.oneof(
    setting.map((own) => priceOf("a/b", { "a/b": own })),
    fc
      .constantFrom("anthropic/claude-haiku-5-5", "openai/gpt-6.1-terra", "openai/gpt-4o-mini")
      .map((model) => priceOf(model)),
  );
  const tokens = fc.oneof(fc.constant(0), fc.nat(400_000));
  const property = fc.property(
    price,
    fc.tuple(tokens, tokens, tokens, tokens),
    tokens,
    tokens,
    (price, counts, unusedInput, unusedOutput) => {
      const usage = used(...counts);
      const { inputNanos, nanosPerOutputToken } = worstCase(price, usage.input_tokens + unusedInput);
      const cost = costOf(price, usage);
      expect(Number.isSafeInteger(cost)).toBe(true);
      expect(cost).toBeLessThanOrEqual(
        inputNanos + Math.ceil((usage.output_tokens + unusedOutput) * nanosPerOutputToken),
      );
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 2000 });
});

test("a hold is no dearer than a cache write at the tier that it can reach", () => {
  const price = priceOf("anthropic/claude-haiku-5-5");
  expect(worstCase(price, 100_000)).toEqual({ inputNanos: 12_500_000, nanosPerOutputToken: 500 });
  expect(worstCase(price, 200_000)).toEqual({ inputNanos: 125_000_000, nanosPerOutputToken: 2500 });
});
