import { describe, expect, onTestFinished, test } from "vitest";
import { HOUR_MS } from "../../src/contract/limits.ts";
import { gate, MODELS, sequence, startFaultyHoldfast } from "../support/holdfast.ts";
import { listen } from "../support/loopback.ts";
import { uniqueName } from "../support/names.ts";
import { sse } from "./harness.ts";

const holdfast = await startFaultyHoldfast();
const OVERLOADED = { error: { status: 529 } };
const range = (count) => Array.from({ length: count }, (_, index) => index);

async function modelAt(url, options = {}) {
  const name = uniqueName("host");
  await holdfast.settings({
    providers: { [name]: { protocol: "openai-chat", base_url: url, ...options } },
    prices: { [`${name}/m`]: { input: 3, output: 15, context_window: 200_000 } },
  });
  return `${name}/m`;
}

/** A Chat Completions server that drops every connection until it is `up`. */
async function serverThatIsDown({ hasModelList = true } = {}) {
  const state = { isUp: false, requests: [] };
  const usage = { prompt_tokens: 10, completion_tokens: 2 };
  const server = await listen((request, response) => {
    state.requests.push(request.method);
    if (!state.isUp || (request.method === "GET" && !hasModelList)) return void response.destroy();
    response.end(sse({ choices: [{ delta: { content: "Back." }, finish_reason: "stop" }], usage }, "[DONE]"));
  });
  onTestFinished(server.close);
  const count = (method) => state.requests.filter((seen) => seen === method).length;
  return { url: server.url, count, up: () => Object.assign(state, { isUp: true }) };
}

describe("while a provider is overloaded", () => {
  test("one run probes, the others wait and say why, and all succeed once it is back", async () => {
    const agent = await holdfast.agent({}, OVERLOADED);
    const first = await agent.start();
    await agent.called(2);
    const runs = await Promise.all(range(12).map((job) => agent.start(`Job ${job}`)));
    const { waiting } = await holdfast.waiting(runs.at(-1), "provider");
    expect(waiting.message).toMatch(/claude-haiku-4-5 are failing.*529/);
    expect(agent.calls.length).toBeLessThan(runs.length);

    agent.reply("Done.");
    const ended = await Promise.all([first, ...runs].map(holdfast.ended));
    expect(ended.map(({ status }) => status)).toEqual(ended.map(() => "succeeded"));
    expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
  });

  test("a run fails with the provider's message once `outage_timeout_s` has passed, at no cost", async () => {
    await holdfast.settings({ profiles: { hasty: { model: MODELS.anthropic, outage_timeout_s: 1.5 } } });
    const agent = await holdfast.agent({ model: "profile/hasty" }, OVERLOADED);
    const error = { code: "provider_error", message: expect.stringContaining("529") };
    expect(await agent.run()).toMatchObject({ status: "failed", error, cost_usd: 0 });
    expect(agent.calls.length).toBeGreaterThan(1);
  });

  test("the fallback model takes over after a second try, and at once for the next run", async () => {
    const limited = { error: { status: 429, headers: { "retry-after": "30" } } };
    const primary = sequence(OVERLOADED, limited);
    const agent = await holdfast.agent({ fallback_model: MODELS["openai-responses"] }, (call, index) =>
      call.protocol === "anthropic" ? primary(call, index) : "From the fallback.",
    );
    for (const _ of range(2)) expect(await agent.run()).toMatchObject({ output: "From the fallback." });
    expect(agent.calls.map(({ protocol }) => protocol === "anthropic")).toEqual([true, true, false, false]);
  });

  test("a run outlasts an outage of both its models", async () => {
    const agent = await holdfast.agent({ fallback_model: MODELS["openai-responses"] }, (call, index) =>
      index < 4 || call.protocol !== "anthropic" ? OVERLOADED : "The first is back.",
    );
    expect(await agent.run()).toMatchObject({ output: "The first is back." });
  });

  test("a fallback that is not set up does not fail a run that can wait", async () => {
    const agent = await holdfast.agent({ fallback_model: "nobody/m" }, sequence(OVERLOADED, OVERLOADED, "Back."));
    expect(await agent.run()).toMatchObject({ output: "Back." });
  });

  test("a batch of helpers waits and loses no item", async () => {
    const agent = await holdfast.agent({}, OVERLOADED);
    const batch = await agent.helpers(
      range(8).map((item) => `Item ${item}`),
      { wait_s: 0 },
    );
    await holdfast.waiting(batch, "provider");
    agent.reply("Done.");
    expect(await holdfast.ended(batch)).toMatchObject({ results: range(8).map(() => ({ status: "succeeded" })) });
  });
});

describe("a provider's Retry-After is honored beyond `outage_timeout_s`", () => {
  const LIMITED = { error: { status: 429, headers: { "retry-after": "2" } } };
  const config = { model: "profile/brief", helper_model: "profile/brief" };
  const limitedAgent = async () => {
    await holdfast.settings({ profiles: { brief: { model: MODELS.anthropic, outage_timeout_s: 0.5 } } });
    return holdfast.agent(config, sequence(LIMITED, "Done."));
  };

  test("by a run that starts during the wait", async () => {
    const agent = await limitedAgent();
    await holdfast.waiting(await agent.start(), "retry");
    expect(await agent.run()).toMatchObject({ status: "succeeded" });
  });

  test("by a batch of helpers", async () => {
    const agent = await limitedAgent();
    expect(await agent.helpers(["One"])).toMatchObject({ status: "succeeded" });
  });
});

test("a failure specific to one request does not block other runs", async () => {
  const agent = await holdfast.agent({}, ({ input }) => (input.includes("odd") ? { error: { status: 500 } } : "Fine."));
  const odd = await agent.start("An odd request.");
  await agent.called(3);
  expect(await agent.run("A plain one.")).toMatchObject({ status: "succeeded" });
  await holdfast.cancel(odd);
});

test("one broken stream does not delay other runs", async () => {
  const retry = gate();
  const agent = await holdfast.agent({ max_concurrent_runs: 2 }, (_, index) =>
    index === 0 ? { text: "Half", cut: "text" } : { text: "Whole.", hold: index === 1 ? retry.wait() : undefined },
  );
  const first = await agent.start();
  await agent.called(2);
  const events = await holdfast.events(await agent.run());
  expect(events.map(({ event }) => event)).not.toContain("run.waiting");
  retry.open();
  expect(await holdfast.ended(first)).toMatchObject({ output: "Whole." });
});

test("an unreachable server is billed for one call and then probed for free, even after a restart", async () => {
  const server = await serverThatIsDown();
  const agent = await holdfast.agent({ model: await modelAt(server.url), max_concurrent_runs: 10 });
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`);
  const runs = await Promise.all(range(10).map((job) => agent.start(`Job ${job}`)));
  await holdfast.http.post(`/v1/agents/${agent.name}/resume`);
  const { waiting } = await holdfast.waiting(runs.at(-1), "provider");
  expect(waiting.message).toContain(`does not answer at ${server.url}`);

  await holdfast.restart();
  const probes = server.count("GET");
  await expect.poll(() => server.count("GET")).toBeGreaterThan(probes);
  expect(server.count("POST")).toBe(1);

  server.up();
  const ended = await Promise.all(runs.map(holdfast.ended));
  expect(ended.map(({ output }) => output)).toEqual(runs.map(() => "Back."));
  expect(ended.filter(({ cost_estimated }) => cost_estimated)).toHaveLength(1);
});

test("a corrected address is tried at once, whatever the old one did", async () => {
  const [wrong, right] = [await serverThatIsDown(), await serverThatIsDown()];
  right.up();
  const model = await modelAt(wrong.url);
  const run = await (await holdfast.agent({ model })).start();
  await holdfast.waiting(run, "provider");
  await holdfast.settings({ providers: { [model.split("/")[0]]: { base_url: right.url } } });
  expect(await holdfast.ended(run)).toMatchObject({ output: "Back." });
});

describe("as time passes", () => {
  let now = Date.now();
  async function statusAfter(ms, run) {
    now = Math.max(now, Date.now()) + ms;
    await holdfast.setClock(now);
    await holdfast.cron();
    return (await holdfast.read(run)).status;
  }

  test("free probes count as attempts, so an unwatched run fails well within an hour", async () => {
    const server = await serverThatIsDown();
    const run = await (await holdfast.agent({ model: await modelAt(server.url) })).start();
    await holdfast.waiting(run, "retry");
    await expect.poll(() => statusAfter(20_000, run), { interval: 100, timeout: 8000 }).toBe("failed");
    expect(server.count("GET")).toBeLessThan(10);
  });

  test("a server that never answers the free probe gets a real call again after an hour", async () => {
    const server = await serverThatIsDown({ hasModelList: false });
    const agent = await holdfast.agent({ model: await modelAt(server.url, { outage_timeout_s: 1 }) });
    const failed = await agent.run();
    server.up();
    expect(await statusAfter(HOUR_MS + 60_000, failed)).toBe("failed");
    expect(await agent.run()).toMatchObject({ output: "Back." });
  });
});
