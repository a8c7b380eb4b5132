import { afterAll, describe, expect, test } from "vitest";
import { PRESETS } from "../../src/contract/presets.ts";
import { Settings } from "../../src/contract/settings.ts";
import { modelCheckerFor } from "../../src/core/runs/model-call/connection.ts";
import { encodeRequest } from "../../src/models/send.ts";
import { gate, MODELS, sequence, startHoldfast, turns } from "../support/holdfast.ts";
import { startModelServer } from "../support/model-server.ts";

const holdfast = await startHoldfast();
const keyless = await startModelServer({ key: null });
afterAll(keyless.close);

// Before any run, so that no test can reach a preset's own address.
const onLoopback = ([name, { local }]) => [name, { base_url: `${(local ? keyless : holdfast.model).url}/v1` }];
await holdfast.settings({ providers: Object.fromEntries([...PRESETS].map(onLoopback)) });

const callsOf = (run) => holdfast.list(`/v1/runs/${run.id}/calls`);
const READ = { calls: [{ name: "read_file", input: { path: "workspace/plan.md" } }] };

describe("a preset", () => {
  test("of a local server needs no key and no price", async () => {
    const agent = await holdfast.agent({ model: "ollama/qwen3:8b" });
    expect(await agent.run()).toMatchObject({ status: "succeeded", cost_usd: 0 });
    expect(keyless.unscripted.calls).toMatchObject([{ model: "qwen3:8b" }]);
    expect(keyless.unscripted.calls[0].headers).not.toHaveProperty("authorization");
  });

  test("of a hosted one names the secret that it needs, and needs nothing else", async () => {
    const agent = await holdfast.agent({ model: "openrouter/anthropic/claude-haiku-4.5" });
    const { error } = await agent.run();
    expect(error).toMatchObject({
      code: "provider_not_configured",
      message: expect.stringContaining("OPENROUTER_API_KEY"),
    });

    await holdfast.http.put("/v1/secrets/OPENROUTER_API_KEY", { value: holdfast.model.key });
    agent.reply({ text: "OK.", usage: { fresh: 100, output: 10 } });
    // This router does not report its host, so the maximum price is recorded: $0.00015 plus 25%.
    expect(await agent.run()).toMatchObject({ status: "succeeded", cost_usd: 0.0001875, cost_estimated: true });
  });

  test.each([
    ["ollama/llama3", {}, undefined],
    ["deepseek/deepseek-chat", {}, undefined],
    ["ollama/gpt-oss:120b-cloud", {}, /has no price/],
    ["ollama/llama3", { providers: { ollama: { protocol: "openai-chat", base_url: keyless.url } } }, /has no price/],
    ["olama/llama3", {}, /no provider olama.*ollama/],
    ["workers-ai/@cf/meta/llama-3.3-70b-instruct-fp8-fast", {}, /providers.workers-ai.base_url/],
    ["profile/fsat", { profiles: { fast: { model: "gpt-4o-mini" } } }, /nearest is profile\/fast/],
    [
      "profile/a",
      { profiles: { a: { model: "gpt-4o-mini", extra_body: { provider: { zdr: true } } } } },
      /may charge more/,
    ],
  ])("gives %s the right warning at a commit (%#)", async (model, settings, warning) => {
    const problemOf = await modelCheckerFor(Settings.parse(settings), new Map());
    expect(problemOf(model)).toEqual(warning && expect.stringMatching(warning));
  });
});

describe("a profile", () => {
  test("says how long a stream may be silent, after which it is closed, paid for and tried again", async () => {
    await holdfast.settings({ profiles: { brisk: { model: MODELS.anthropic, silence_timeout_s: 1 } } });
    const agent = await holdfast.agent(
      { model: "profile/brisk" },
      sequence({ text: "Half of it", stall: {} }, "Done."),
    );
    const run = await agent.run();
    expect(run).toMatchObject({ status: "succeeded", output: "Done.", cost_estimated: true });
    expect(await callsOf(run)).toMatchObject([
      { status: "discarded", error: expect.stringContaining("silent") },
      { status: "answered" },
    ]);
    expect([agent.calls[0].state, (await agent.budget()).daily.held_usd]).toEqual(["hung_up", 0]);
  });

  test.each([
    ["anthropic", { output_config: { effort: "high" } }],
    ["openai-responses", { reasoning: { effort: "high" } }],
    ["openai-chat", { reasoning_effort: "high" }],
  ])("applies its options over %s, and the recorded request survives its deletion", async (protocol, effort) => {
    const model = MODELS[protocol];
    await holdfast.settings({ profiles: { deep: { model, reasoning_effort: "high", extra_body: { user: "ada" } } } });
    const agent = await holdfast.agent({ model: "profile/deep" });
    const run = await agent.run();
    expect(run).toMatchObject({ status: "succeeded", model: "profile/deep", cost_usd: agent.billUsd() });
    expect(agent.calls[0].body).toMatchObject({ model: model.split("/")[1], user: "ada", ...effort });

    await holdfast.settings({ profiles: { deep: null } });
    const [call] = await callsOf(run);
    expect([call.model, JSON.stringify(call.request)]).toEqual([model, agent.calls[0].text]);
  });

  test("may get another model in the middle of a run, and the first one's thinking is not sent to it", async () => {
    await holdfast.settings({ profiles: { moving: { model: "claude-haiku-4-5" } } });
    const edited = gate();
    const agent = await holdfast.agent(
      { model: "profile/moving" },
      turns({ ...READ, thinking: "Hm.", hold: edited.wait() }, "Done."),
    );
    const run = await agent.start();
    await agent.called(1);
    await holdfast.settings({ profiles: { moving: { model: "claude-sonnet-4-6" } } });
    edited.open();

    expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", cost_usd: agent.billUsd() });
    expect([agent.calls[1].model, agent.script.refusals]).toEqual(["claude-sonnet-4-6", []]);
    expect((await callsOf(run)).map(({ request }) => request)).toEqual(agent.calls.map(({ body }) => body));
  });

  test("lets a model without native tool calling use tools, and no markup is streamed", async () => {
    await holdfast.settings({ profiles: { plain: { model: MODELS["openai-chat"], tool_call_format: "hermes_xml" } } });
    const call =
      "<tool_call>\n<function=read_file>\n<parameter=path>\nworkspace/plan.md\n</parameter>\n</function>\n</tool_call>";
    const reply = ({ input }) => (input.includes("Ship it.") ? "Done." : { text: `Looking. ${call}`, deltas: 20 });
    const agent = await holdfast.agent({ model: "profile/plain" }, reply, { "workspace/plan.md": "Ship it." });
    const run = await agent.run();
    expect(run).toMatchObject({ output: "Done.", tool_calls: [{ name: "read_file", status: "ok" }] });
    const deltas = (await holdfast.events(run)).filter(({ event }) => event === "text.delta");
    expect(deltas.map(({ data }) => data.text).join("")).toBe("Looking. Done.");
    expect(agent.calls[0].body).not.toHaveProperty("tools");
    expect((await callsOf(run)).map(({ request }) => request)).toEqual(agent.calls.map(({ body }) => body));
  });

  test("ends a call that outlasts its timeout", async () => {
    await holdfast.settings({ profiles: { hasty: { model: MODELS.anthropic, timeout_s: 0.05 } } });
    const agent = await holdfast.agent({ model: "profile/hasty" }, { text: "Half of this.", stall: {} });
    const run = await agent.start();
    expect((await holdfast.seen(run, "model.discarded")).reason).toContain("`timeout_s` of 0.05");
    await holdfast.cancel(run);
  });
});

test("a provider that moves to another server is not sent what the old one signed", async () => {
  const { url } = holdfast.model;
  await holdfast.settings({
    providers: { moved: { protocol: "anthropic", base_url: url, api_key_secret: "COMPATIBLE_API_KEY" } },
    prices: { "moved/large": { input: 1, output: 1 } },
  });
  const agent = await holdfast.agent({ model: "moved/large" }, { thinking: "Hm.", text: "Yes." });
  const first = await agent.run("One.", { session: "s" });
  await holdfast.settings({ providers: { moved: { base_url: keyless.url } } });
  expect(await agent.run("Two.", { session: "s" })).toMatchObject({ status: "succeeded" });
  await holdfast.settings({ providers: { moved: { protocol: "openai-chat" } } });
  expect((await callsOf(first))[0].request).toEqual(agent.calls[0].body);
});

describe("extra_body", () => {
  test.each([
    { max_tokens: 100_000 },
    { max_completion_tokens: 100_000 },
    { n: 8 },
    { options: { num_predict: -1 } },
    { model: "more-expensive" },
    { service_tier: "priority" },
    { plugins: [{ id: "web" }] },
    { previous_response_id: "resp_1" },
    { stream_options: { include_usage: false } },
    { reasoning: { max_tokens: 100_000 } },
    { chat_template_kwargs: { documents: "x" } },
  ])("cannot hold %j", async (extra_body) => {
    const { status, body } = await holdfast.http.patch("/v1/settings", {
      profiles: { bad: { model: "gpt-4o", extra_body } },
    });
    expect([status, body.error.message]).toEqual([400, expect.stringMatching(/extra_body.*worst-case cost/)]);
  });

  test("is merged into the request without replacing any field", () => {
    const tuning = {
      effort: "low",
      extraBody: { reasoning: { effort: "max", summary: "auto" }, max_output_tokens: 9 },
    };
    const request = { model: "o3", system: [], tools: [], messages: [], maxOutputTokens: 100, tuning };
    expect(encodeRequest("openai-responses", request)).toMatchObject({
      max_output_tokens: 100,
      reasoning: { effort: "low", summary: "auto" },
    });
  });
});

test.each([
  [{ providers: { acme: { base_url: keyless.url } } }, /acme.protocol: is required/],
  [{ providers: { acme: { protocol: "anthropic" } } }, /acme.base_url: is required/],
  [{ providers: { remote: { protocol: "anthropic", base_url: keyless.url } } }, /built in/],
  [{ profiles: { a: { model: "profile/b" } } }, /another profile/],
  [{ profiles: { a: { model: "llama3" } } }, /PROVIDER\/NAME/],
])("the settings %j are refused", async (patch, cause) => {
  expect((await holdfast.http.patch("/v1/settings", patch)).body.error.message).toMatch(cause);
});

test.each(Object.values(MODELS))(
  "cached tokens are billed once, and the schema is recorded, with %s",
  async (model) => {
    await holdfast.settings({ prices: { [model]: { input: 3, cache_read: 0.3, output: 15 } } });
    const output_schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
    const agent = await holdfast.agent(
      { model },
      { text: '{"count": 3}', usage: { fresh: 1000, cacheRead: 9000, output: 100 } },
    );
    const run = await agent.run("Count. ".repeat(1500), { output_schema });
    expect(run).toMatchObject({ cost_usd: 0.0072, output_json: { count: 3 } });
    expect(agent.calls[0].text.includes("json_schema")).toBe(model !== MODELS["openai-chat"]);
    expect((await callsOf(run))[0].request).toEqual(agent.calls[0].body);
  },
);
