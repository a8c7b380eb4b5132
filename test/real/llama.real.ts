import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { startHoldfast } from "../support/holdfast.ts";
import { uniqueName } from "../support/names.ts";
import { startLlamaServer, WINDOW } from "./llama-server.ts";

// These tests assert what Holdfast and the server do, and need no more of the model than one easy tool call.

const holdfast = await startHoldfast();
let strict: Awaited<ReturnType<typeof startLlamaServer>>;
beforeAll(async () => {
  strict = await startLlamaServer({ template: "strict-template.jinja" });
  return strict.stop;
}, 3_600_000);

/** One micro-dollar for every token, so that dollars can be read as tokens. */
const PRICE = { input: 1, cache_read: 1, cache_write: 1, output: 1 };
const tokensIn = (usd) => Math.round(usd * 1e6);

const ASK_WEATHER = "What is the weather in Paris?";
const ENDLESS = "Count from 1 to 500, separated by commas.";

/** The runs of the current test. */
const runs = [];

/** An agent on `server`, with no tools unless it is given some. */
async function agentOn(server, { protocol, options, price, ...config }) {
  const name = uniqueName("real");
  await holdfast.settings({
    providers: {
      [name]: { protocol, base_url: `${server.url}/v1`, local: true, extra_body: { temperature: 0 }, ...options },
    },
    prices: { [`${name}/model`]: { ...PRICE, ...price } },
  });
  const keys = { model: `${name}/model`, instructions: "Be brief.", tools: [], max_output_tokens: 60, ...config };
  await holdfast.commit(name, { "agent.yaml": stringify(keys) });

  async function start(input, more = {}) {
    const { body: run } = await holdfast.http.post(`/v1/agents/${name}/runs`, { input, wait_s: 0, ...more });
    runs.push(run);
    return run;
  }
  return {
    start,
    run: async (input, more = {}) => holdfast.ended(await start(input, more)),
    account: async () => (await holdfast.http.get(`/v1/agents/${name}/budget`)).body.daily,
    ledger: async () => (await holdfast.list(`/v1/costs?agent=${name}`))[0],
  };
}

async function weatherTool(risk = "read_only") {
  const service = await holdfast.receiver({ body: "Sunny, 21 degrees" });
  const input_schema = {
    type: "object",
    properties: { city: { type: "string", maxLength: 5000 } },
    required: ["city"],
  };
  const get_weather = { description: "Gets the weather in a city", url: service.url, input_schema, risk };
  return { hits: service.hits, http_tools: { get_weather } };
}

const callsOf = (run) => holdfast.list(`/v1/runs/${run.id}/calls`);
const isIdle = (server) => expect.poll(server.counters).toMatchObject({ busy: 0 });

/** What the server counts while `work` runs. */
async function counted(server, work) {
  await isIdle(server);
  const before = await server.counters();
  const result = await work();
  await isIdle(server);
  const after = await server.counters();
  return { result, fresh: after.fresh - before.fresh, output: after.output - before.output };
}

async function expectLedgerToEqual(agent, { fresh, output }) {
  const booked = async () => {
    const row = await agent.ledger();
    return row && { fresh: row.input_tokens - row.cache_read_tokens, output: row.output_tokens };
  };
  await expect.poll(booked, { timeout: 10_000 }).toEqual({ fresh, output });
}

afterEach(async () => {
  const calls = (await Promise.all(runs.splice(0).map(callsOf))).flat();
  expect(calls.map(({ error }) => error).join(), "what the template refused").not.toMatch(/jinja/i);
  for (const { request, usage, held_usd } of calls.filter(({ status }) => status === "answered")) {
    const limit = request.max_tokens ?? request.max_output_tokens;
    expect(usage.input_tokens, "the input, against its bound").toBeLessThanOrEqual(tokensIn(held_usd) - limit);
    expect(usage.output_tokens, "the output, against its limit").toBeLessThanOrEqual(limit);
  }
});

describe.for(["openai-chat", "anthropic", "openai-responses"])("%s", (protocol) => {
  const agentWith = (config = {}) => agentOn(strict, { protocol, ...config });

  test("an answer streams, and the ledger equals the server's own counts", async () => {
    const agent = await agentWith();
    const { result: events, ...counts } = await counted(strict, async () =>
      holdfast.events(await agent.start("Name three colours, in one sentence.")),
    );
    const deltas = events.filter(({ event }) => event === "text.delta").map(({ data }) => data.text);
    expect(deltas.length).toBeGreaterThan(1);
    expect(events.at(-1).data).toMatchObject({ status: "succeeded", output: deltas.join(""), cost_estimated: false });
    await expectLedgerToEqual(agent, counts);
  });

  test.for(["native", "auto"])("a tool is called in the format %s, and the model gets its result", async (format) => {
    const { hits, http_tools } = await weatherTool();
    const agent = await agentWith({ http_tools, max_steps: 2, options: { tool_call_format: format } });
    const { result: run, ...counts } = await counted(strict, () => agent.run(ASK_WEATHER));
    expect(run.tool_calls[0]).toMatchObject({ name: "get_weather", status: "ok" });
    expect(hits.map(({ body }) => body)).toEqual(run.tool_calls.map(({ input }) => input));

    const { request, status } = (await callsOf(run))[1];
    expect(status).toBe("answered");
    expect(JSON.stringify(request)).toContain("Sunny, 21 degrees");
    expect("tools" in request).toBe(format === "native");
    await expectLedgerToEqual(agent, counts);
  });

  test("structured output fits its schema", async () => {
    const output_schema = { type: "object", properties: { capital: { type: "string" } }, required: ["capital"] };
    const run = await (await agentWith({ output_schema })).run("What is the capital of France?");
    expect(run).toMatchObject({ status: "succeeded", output_json: { capital: expect.any(String) } });
  });

  test("an answer that the output limit cuts off is no success", async () => {
    const run = await (await agentWith({ max_output_tokens: 16, max_steps: 1 })).run(ENDLESS);
    expect(run).toMatchObject({ status: "failed", error: { code: "output_truncated" } });
  });

  test("a cancel stops the server, is charged as an estimate, and leaves a session that goes on", async () => {
    const agent = await agentWith({ max_output_tokens: 500 });
    const { result: run, output } = await counted(strict, async () => {
      const started = await agent.start(ENDLESS, { session: "s" });
      await holdfast.seen(started, "text.delta");
      return holdfast.cancel(started);
    });
    expect(output).toBeLessThan(100);
    expect(run).toMatchObject({ status: "cancelled", cost_estimated: true });
    expect(await agent.account()).toMatchObject({ spent_usd: run.cost_usd, held_usd: 0 });

    const next = await agent.run("Stop that, and say hello.", { session: "s", max_output_tokens: 16 });
    expect((await callsOf(next))[0].status).toBe("answered");
  });

  test("the template takes a session whose last run ended on a tool call", async () => {
    const { http_tools } = await weatherTool("high_risk");
    const agent = await agentWith({ http_tools, max_steps: 1 });
    const first = await agent.start(ASK_WEATHER, { session: "s" });
    await holdfast.seen(first, "approval.requested");
    await holdfast.cancel(first);
    const next = await agent.run("Never mind. Say hello.", { session: "s", max_output_tokens: 16 });
    expect((await callsOf(next))[0].status).toBe("answered");
  });

  test("a history that the server refuses as too long is compacted, and the run goes on", async () => {
    // With a wrong window in its price, Holdfast does not ask the server, and cannot see the overflow coming.
    const agent = await agentWith({ options: { local: false }, price: { context_window: 100_000 } });
    const digits = (from) => `Remember these, and say only OK: ${"0123456789".slice(from).repeat(60)}`;
    await agent.run(digits(0), { session: "s" });
    const events = await holdfast.events(await agent.start(digits(1), { session: "s" }));
    const named = (name) => events.filter(({ event }) => event === name).map(({ data }) => data);
    expect(named("model.discarded")).toMatchObject([
      { reason: expect.stringContaining(`${WINDOW} tokens`), cost_usd: 0 },
    ]);
    expect(named("compacted")).toMatchObject([{ emergency: true }]);
    expect(events.at(-1).data.status).toBe("succeeded");
  });

  test("a run that is killed in mid-answer is taken up again, and both calls are charged", async () => {
    const agent = await agentWith();
    const started = await agent.start("Name the days of the week.");
    await holdfast.seen(started, "text.delta");
    await holdfast.restart();
    const run = await holdfast.ended(started);
    expect(run.status).toBe("succeeded");
    expect(await callsOf(run)).toMatchObject([
      { status: "discarded", cost_estimated: true },
      { status: "answered", cost_estimated: false },
    ]);
    expect(await agent.account()).toMatchObject({ spent_usd: run.cost_usd, held_usd: 0 });
  });

  test("runs that race for a cap keep the server's own count within it", async () => {
    const budget = { daily_usd: 0.0008 };
    const agent = await agentWith({ budget, max_concurrent_runs: 16, max_output_tokens: 16, max_steps: 1 });
    const race = () => Promise.all(Array.from({ length: 16 }, () => agent.run(ENDLESS)));
    const { result: ended, ...counts } = await counted(strict, race);
    const skipped = ended.filter(({ status }) => status === "skipped").length;
    expect(skipped).toBeGreaterThan(0);
    expect(skipped).toBeLessThan(14);

    await expectLedgerToEqual(agent, counts);
    const { input_tokens, output_tokens } = await agent.ledger();
    expect(input_tokens + output_tokens).toBeLessThanOrEqual(tokensIn(budget.daily_usd));
    expect(await agent.account()).toMatchObject({ spent_usd: (input_tokens + output_tokens) / 1e6, held_usd: 0 });
  });

  test("no input bound is below the real count, for code, Chinese, emoji or base64", async () => {
    const agent = await agentWith({ max_output_tokens: 16, max_steps: 1 });
    const bytes = Buffer.from(Array.from({ length: 90 }, (_, index) => (index * 167 + 13) % 256));
    for (const input of [
      "for(;;){a[i++]^=~b>>>3|c&&!d?e%f:g;}/*$_*/x=`${y}`;\t\t\r\n".repeat(2),
      "鑫犇淼焱垚，魑魅魍魉；饕餮耄耋，龃龉龌龊。".repeat(2),
      "👩‍👩‍👧‍👦🏳️‍🌈🧑🏿‍🚀🫠🪿".repeat(2),
      bytes.toString("base64"),
    ]) {
      // In one session, so that the bounds which build on an earlier call's count are tried too. `afterEach` compares them.
      const [call] = await callsOf(await agent.run(input, { session: "s" }));
      expect(call.status).toBe("answered");
    }
  });
});

describe("a local server with its model's own template, which has no tools", () => {
  test("needs no key and no price, states its window, and is sent tools as text", async ({ onTestFinished }) => {
    const plain = await startLlamaServer();
    onTestFinished(plain.stop);
    await holdfast.settings({ providers: { llamacpp: { base_url: `${plain.url}/v1` } } });

    const { body: report } = await holdfast.http.post("/v1/models/check", { model: "llamacpp/default" });
    expect(report).toMatchObject({ ok: true, cost_usd: 0 });
    const messages = report.checks.map(({ message }) => message).join(" ");
    expect(messages).toContain(`window of ${WINDOW} tokens`);
    expect(messages).toContain("called a tool in its text");

    await holdfast.commit("plain", { "agent.yaml": "{model: llamacpp/default, tools: []}" });
    const { body: run } = await holdfast.http.post("/v1/agents/plain/runs", { input: "word ".repeat(WINDOW) });
    expect(run.error).toMatchObject({ code: "context_overflow", message: expect.stringContaining(`the ${WINDOW} of`) });
    expect(await callsOf(run)).toEqual([]);
  });
});
