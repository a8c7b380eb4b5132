import { expect, onTestFinished, test, vi } from "vitest";
import { ApiError, RunError } from "../../../src/sdk/client/index.ts";
import { failsWhen, fallback, iterate, map, parallel, retry, route, sequence } from "../../../src/sdk/compose/index.ts";

const failing = (error) => vi.fn(() => Promise.reject(error));
const runError = (status, code = status) => new RunError({ id: "r", status, error: { code, message: "No." } });
const apiError = (status, code) => new ApiError({ status, code, message: "No." });

test("map keeps the items' order and its limit, and starts nothing after a failure", async () => {
  let [active, most] = [0, 0];
  const step = vi.fn(async (n) => {
    most = Math.max(most, ++active);
    for (let ticks = n; ticks > 0; ticks--) await null;
    active--;
    if (n < 0) throw new Error("negative");
    return n * 2;
  });
  const doubled = map(step, { concurrency: 2 });

  expect([await doubled([30, 1, 2, 3]), await doubled([]), most]).toEqual([[60, 2, 4, 6], [], 2]);
  step.mockClear();
  await expect(doubled([30, -1, 2, 3])).rejects.toThrow("negative");
  expect(step).toHaveBeenCalledTimes(2);
});

test("retry waits longer each time, up to its limit, and throws the last error", async () => {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(Math, "random").mockReturnValue(0);
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const times = [];
  const step = () => Promise.reject(new Error(`try ${times.push(Date.now())}`));
  const outcome = retry(step, { attempts: 4, maxDelayMs: 3000 })("").catch(String);
  await vi.runAllTimersAsync();

  expect([await outcome, times]).toEqual(["Error: try 4", [0, 1000, 3000, 6000]]);
});

test.each([
  ["a provider error", runError("failed", "provider_error"), true, true],
  ["a busy agent", apiError(409, "agent_busy"), true, true],
  ["a cap", runError("skipped", "budget_exceeded"), false, true],
  ["a refused request", apiError(404, "not_found"), false, true],
  ["a run that someone cancelled", runError("cancelled"), false, false],
  ["a run that may still be running", apiError(0, "unreachable"), false, false],
])("after %s, retry and fallback continue only if that can help", async (_, error, retries, fallsBack) => {
  const step = failing(error);
  await expect(retry(step, { attempts: 2, delayMs: 0 })("")).rejects.toBe(error);
  expect(step).toHaveBeenCalledTimes(retries ? 2 : 1);
  expect(await fallback(step, () => "next")("").catch((thrown) => thrown)).toBe(fallsBack ? "next" : error);
});

test("fallback reports every error, including a failed check", async () => {
  const blank = failsWhen(String, (text) => text === "" && "It is blank.");
  await expect(fallback(blank, failing(new Error("down")))("")).rejects.toMatchObject({
    errors: [{ code: "rejected", message: "It is blank.", output: "" }, { message: "down" }],
  });
});

test("route runs the named step or the default one, or else lists the valid names", async () => {
  const routes = { billing: (text) => `billing got ${text}` };
  expect(await route(() => "billing\n", routes)("it")).toBe("billing got it");
  expect(await route(String, routes, () => "other")("sales")).toBe("other");
  await expect(route(String, routes)("constructor")).rejects.toThrow(
    '"constructor" is not one of the routes: billing.',
  );
});

test("iterate stops when the output passes, or fails with the last one", async () => {
  const grow = iterate((n) => n * 2, { until: (n) => n >= 20, maxRounds: 3 });
  expect(await grow(5)).toBe(20);
  await expect(grow(1)).rejects.toMatchObject({ code: "max_rounds", output: 8 });
});

test("an aborted flow starts no further step, and every position in a flow has its own key", async () => {
  const stop = new AbortController();
  const keys = [];
  const note = (input, { key }) => keys.push(key) && input;
  const flow = sequence(parallel({ "a/0": note, a: map(note) }), () => stop.abort(new Error("enough")), note);

  await expect(flow([1, 1], { key: "k", signal: stop.signal })).rejects.toThrow("enough");
  expect([keys.length, new Set(keys).size]).toEqual([3, 3]);
});

test("a count that would do nothing, or never end, is refused", () => {
  expect(() => map(String, { concurrency: 0 })).toThrow("concurrency must be a positive integer");
  expect(() => retry(String, { attempts: Infinity })).toThrow("attempts must be a positive integer");
});
