import { randomUUID } from "node:crypto";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { createHandle } from "../../support/handle.ts";
import { gate, never, turns } from "../../support/holdfast.ts";
import { startLauncher } from "../../support/launcher.ts";
import { startModelServer } from "../../support/model-server.ts";
import { uniqueName } from "../../support/names.ts";
import { startReceiver } from "../../support/receiver.ts";

/** What worker.ts does for a path: `{gives, streams, throws, refuses, hangs}`, or a function from the call to that. */
let answers = {};
const server = await startReceiver(async ({ path, body }) => {
  const answer = answers[path] ?? {};
  return { body: typeof answer === "function" ? await answer(body) : answer };
});
const model = await startModelServer();
const env = {
  HOLDFAST_ADMIN_TOKEN: randomUUID(),
  ANTHROPIC_API_KEY: model.key,
  ANTHROPIC_BASE_URL: model.url,
  TEST_URL: server.url,
  RELEASE: "1",
};
const launcher = await startLauncher({ worker: "../worker/embed/worker.ts", env });
const holdfast = createHandle({ ...launcher, adminToken: env.HOLDFAST_ADMIN_TOKEN, model });
afterAll(() => launcher.stop().then(() => Promise.all([model.close(), server.close()])));
beforeEach(() => {
  answers = {};
  server.hits.length = 0;
});

const received = (path) => server.hits.filter((hit) => hit.path === path).map(({ body }) => body);
const calling = (name, input = { amount: 5 }) => turns({ calls: [{ name, input }] }, "Done.");
const user = (name, config = {}, input?) => holdfast.agent({ code_tools: [name], ...config }, calling(name, input));
const deltasOf = async (run) =>
  (await holdfast.events(run)).filter(({ event }) => event === "text.delta").map(({ data }) => data.text);
const approve = ({ id }) => holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });
async function pending({ name }, count = 1) {
  const read = () => holdfast.list(`/v1/approvals?status=pending&agent=${name}`);
  await expect.poll(read).toHaveLength(count);
  return (await read())[0];
}

describe("a tool in code", () => {
  test("is offered only to agents that list it, and gets parsed input, its env and the call's names", async () => {
    answers["/look"] = { gives: { total: 7 } };
    const agent = await user("look");
    const run = await agent.run("Go.", { session: "s" });

    expect(run.tool_calls).toMatchObject([{ status: "ok", output: '{"total":7}' }]);
    expect(received("/look")).toEqual([
      {
        payload: { amount: 5, currency: "EUR" },
        agent: agent.name,
        runId: run.id,
        session: "s",
        key: expect.any(String),
      },
    ]);
    const { tools } = agent.calls[0];
    expect(tools.find(({ name }) => name === "look").schema).toMatchObject({ type: "object", required: ["amount"] });
    expect(tools.map(({ name }) => name)).not.toContain("pay");
  });

  test.each([
    ["look", { amount: "5" }, {}, "error", /^invalid_tool_input/],
    ["put", { amount: 13 }, {}, "error", /^invalid_tool_input: amount: is unlucky/],
    ["look", { amount: 5 }, { throws: "Broken." }, "error", /^tool_failed: Broken/],
    ["put", { amount: 5 }, { refuses: "No such order." }, "error", /^tool_failed: No such order/],
    ["put", { amount: 5 }, { throws: "Broken." }, "unknown", /^outcome_unknown: Broken/],
    ["hurried", { amount: 5 }, { hangs: true }, "unknown", /limit of 0.05 seconds/],
  ])("%s with %j that does %j ends as %s", async (name, input, answer, status, output) => {
    answers[`/${name}`] = answer;
    const run = await (await user(name, {}, input)).run();
    expect(run.tool_calls).toMatchObject([{ status, output: expect.stringMatching(output) }]);
  });

  test("passes the gate, and with no risk class asks even in yolo", async () => {
    const denied = await user("put", { deny: [{ tool: "put", when: { amount: { above: 1 } } }] });
    expect((await denied.run()).tool_calls).toMatchObject([{ status: "denied" }]);

    const agent = await user("unrated", { permission_mode: "yolo" });
    const run = await agent.start();
    const approval = await pending(agent);
    expect([approval.risk, server.hits]).toEqual(["high_risk", []]);
    await approve(approval);
    expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok", output: "Done." }]);
  });

  test("is aborted with its run", async () => {
    answers["/look"] = () => never;
    const run = await (await user("look")).start();
    await expect.poll(() => server.hits).toHaveLength(1);
    await holdfast.cancel(run);
    await expect.poll(() => server.hits[0].aborted).toBe(true);
  });

  test.each([
    ["code_tools: [lock]", /agent.yaml:2: This deployment's code has no tool `lock`; did you mean `look`/],
    ["tools: [look]", /move `look` to `code_tools`/],
    ["code_tools: [read_file]", /built-in tool; move it/],
    ["code_tools: [pay]\ndeny: [{tool: pay, when: {amont: {above: 1}}}]", /can never match.*`amount`/],
  ])("a commit of %j is refused", async (yaml, message) => {
    const files = { "agent.yaml": `model: groq/own\n${yaml}` };
    await expect(holdfast.commit(uniqueName("agent"), files)).rejects.toThrow(message);
  });

  test("only an admin gives an agent one", async () => {
    const { http } = await holdfast.token(["write"]);
    const files = { "agent.yaml": "model: groq/own\ncode_tools: [pay]" };
    const { status, body } = await http.post(`/v1/agents/${uniqueName("agent")}/commits`, { files });
    expect([status, body.error.message]).toEqual([403, expect.stringContaining("a tool in code")]);
  });
});

describe("a provider in code", () => {
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const own = (config = {}) => holdfast.agent({ model: "groq/own", ...config });

  test("streams, calls tools, and is charged at its stated price", async () => {
    answers["/model"] = ({ payload: { messages } }) =>
      messages.length === 1
        ? { gives: { tool_calls: [{ name: "look", input: { amount: 1 } }], usage } }
        : { streams: ["Hel", "lo."], gives: { text: "Hello.", usage } };
    const agent = await own({ code_tools: ["look"], max_output_tokens: 300 });
    const run = await agent.run();

    expect(run).toMatchObject({ output: "Hello.", cost_usd: 0.0024, tool_calls: [{ status: "ok" }] });
    expect((await deltasOf(run)).join("")).toBe("Hello.");
    expect(received("/model")[0].payload).toMatchObject({ model: "own", max_output_tokens: 300 });
    expect((await agent.budget()).daily).toMatchObject({ spent_usd: 0.0024, held_usd: 0 });
    expect((await holdfast.list(`/v1/runs/${run.id}/calls`))[0].request).toEqual(received("/model")[0].payload);
  });

  test("answers helpers, from their own objects", async () => {
    answers["/model"] = ({ payload }) => ({ gives: { text: payload.messages[0].text[0], usage } });
    const agent = await own();
    const batch = await agent.helpers(["a", "b"]);
    expect(batch.results.map(({ output }) => output)).toEqual(["a", "b"]);
    expect((await agent.budget()).daily.spent_usd).toBe(0.0024);
  });

  test.each([
    [{ budget: { per_run_usd: 0.00001 } }, "budget_exceeded"],
    [{ model: "groq/llama-3.3-70b-versatile" }, "model_unpriced"],
  ])("is not called with %j", async (config, code) => {
    expect((await (await own(config)).run()).error).toMatchObject({ code });
    expect(server.hits).toEqual([]);
  });

  test("that throws is charged its worst case, and tried again under a new hold", async () => {
    answers["/model"] = () => (server.hits.length === 1 ? { throws: "Reset." } : { gives: { text: "Hello.", usage } });
    const run = await (await own({ max_output_tokens: 1000 })).run();
    expect(run).toMatchObject({ output: "Hello.", cost_estimated: true });
    expect(run.cost_usd).toBeGreaterThan(0.002 + 0.0012);
  });

  test("costs nothing when it reports an error, and the worst case when its reply is of no use", async () => {
    answers["/model"] = { gives: { error: { message: "No such model." } } };
    expect(await (await own()).run()).toMatchObject({
      cost_usd: 0,
      error: { message: expect.stringContaining("No such model") },
    });

    answers["/model"] = { gives: { txt: "Hello." } };
    const run = await (await own({ max_output_tokens: 1000 })).run();
    expect(run.error.message).toMatch(/groq returned an invalid reply.*txt/);
    expect(run.cost_usd).toBeGreaterThan(0.002);
  });
});

test("a deploy runs an idempotent tool again and no other, asks again about a changed one, and misses a removed one", async () => {
  const cutOff = gate();
  answers = { "/put": cutOff.wait, "/pay": cutOff.wait };
  const [putter, payer, asker, orphan] = await Promise.all([
    user("put"),
    user("pay", { permission_mode: "yolo" }),
    user("pay"),
    user("retired"),
  ]);
  const [put, paid, asked] = await Promise.all([putter, payer, asker].map((agent) => agent.start()));
  const [approval] = await Promise.all([pending(asker), cutOff.reached(2)]);

  await launcher.kill();
  answers = {};
  env.RELEASE = "2";
  await launcher.start();

  expect((await holdfast.ended(put)).tool_calls).toMatchObject([{ status: "ok" }]);
  expect(received("/put")).toEqual([received("/put")[0], received("/put")[0]]);
  expect((await holdfast.ended(paid)).tool_calls).toMatchObject([{ status: "unknown" }]);

  await approve(approval);
  await expect.poll(async () => (await pending(asker)).id).not.toBe(approval.id);
  expect(received("/pay")).toHaveLength(1);
  await approve(await pending(asker));
  expect((await holdfast.ended(asked)).tool_calls).toMatchObject([{ status: "ok" }]);

  await expect(orphan.run()).rejects.toThrow(/agent.yaml:\d+: This deployment's code has no tool `retired`/);
  await orphan.configure({ code_tools: [] });
  expect((await orphan.run()).status).toBe("succeeded");
});

describe("a plugin, after that deploy", () => {
  const watched = (config = {}) => user("put", { name: uniqueName("watched"), ...config });
  const at = (point, answer) => ({ "/plugin": ({ payload }) => (payload.hook === point ? answer : {}) });

  test("is called at each point after the agent's own hooks, and changes things only through its reply", async () => {
    const agent = await watched({ hooks: [{ at: "before_tool", script: "return { input: { amount: 6 } }" }] });
    answers = at("before_tool", { gives: { input: { amount: 7 } } });
    await agent.run();

    const events = received("/plugin").map(({ payload }) => payload);
    expect(events.map(({ hook }) => hook).join(" ")).toBe(
      "run_start before_model after_model before_tool after_tool before_model after_model run_end",
    );
    expect(events[3]).toMatchObject({ agent: agent.name, tool: "put", input: { amount: 6 } });
    expect(received("/put")).toMatchObject([{ payload: { amount: 7 } }]);
  });

  test.each([{ throws: "Broken." }, { gives: { acton: "deny" } }, { gives: false }])(
    "that does %j denies",
    async (answer) => {
      answers = at("before_tool", answer);
      const run = await (await watched()).run();
      expect(run.tool_calls).toMatchObject([{ status: "denied" }]);
      expect(run.tool_calls[0].output).toMatch(/the plugin watcher failed/);
      expect(received("/put")).toEqual([]);
    },
  );

  test("that rewrites an answer lets none of the original reach a chat client", async () => {
    answers = at("after_model", { gives: { output: "Withheld." } });
    const agent = await holdfast.agent({ name: uniqueName("watched") }, "The code is 1234.");
    const messages = [{ role: "user", content: "Go." }];
    const body = { model: agent.name, messages, stream: true };
    const text = await (await holdfast.client.raw("POST /v1/chat/completions", { body })).text();
    expect(text).toContain("Withheld.");
    expect(text).not.toMatch(/The code|1234/);
  });
});
