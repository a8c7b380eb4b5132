import { expect, test } from "vitest";
import { gate, startHoldfast, turns } from "../../support/holdfast.ts";

const holdfast = await startHoldfast();

async function setTracing(tracing) {
  await holdfast.client.request("PATCH /v1/settings", { body: { tracing: null } });
  await holdfast.client.request("PATCH /v1/settings", { body: { tracing } });
}

/** A collector that the fleet now sends to. `spans` has what it got, with attributes as a plain object. */
async function collect(options = {}, answer = {}) {
  const receiver = await holdfast.receiver(answer);
  await setTracing({ endpoint: receiver.url, protocol: "http/json", ...options });
  const plain = ({ arrayValue, ...value }) => arrayValue?.values.map(plain) ?? Object.values(value)[0];
  const spans = () =>
    receiver.hits
      .flatMap(({ body }) => body.resourceSpans[0].scopeSpans[0].spans)
      .map((span) => ({
        ...span,
        ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, plain(value)])),
      }));
  return { ...receiver, spans, named: (name) => spans().filter((span) => span.name === name) };
}

const losses = async () => (await holdfast.http.get("/v1/alerts?type=delivery.failed")).body.items;
const read = (path) => ({ calls: [{ name: "read_file", input: { path } }] });

test("a run, its model calls and its tools are spans of one trace, with nothing that was said", async () => {
  const collector = await collect();
  const usage = { fresh: 1000, cacheRead: 2000, cacheWrite: 500, output: 300 };
  const agent = await holdfast.agent({}, turns({ ...read("wiki/private.md"), usage }, "A private answer."));
  const run = await agent.run("A private question.", { session: "desk" });

  await expect.poll(collector.spans).toHaveLength(4);
  const [root] = collector.named(`invoke_agent ${agent.name}`);
  expect(root).toMatchObject({
    traceId: expect.stringMatching(/^[0-9a-f]{32}$/),
    endTimeUnixNano: `${Date.parse(run.ended_at)}000000`,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.conversation.id": "desk",
    "holdfast.run.status": "succeeded",
    "holdfast.run.cost_usd": run.cost_usd,
  });
  expect(root.parentSpanId).toBeUndefined();

  const below = { traceId: root.traceId, parentSpanId: root.spanId, "holdfast.run.id": run.id };
  expect(collector.named("chat claude-haiku-4-5")).toMatchObject([
    {
      ...below,
      "gen_ai.provider.name": "anthropic",
      "gen_ai.usage.input_tokens": 3500,
      "gen_ai.usage.cache_read.input_tokens": 2000,
      "gen_ai.usage.cache_creation.input_tokens": 500,
      "gen_ai.usage.output_tokens": 300,
      "holdfast.call.cost_usd": 0.003325,
    },
    { ...below, "gen_ai.response.finish_reasons": ["stop"] },
  ]);
  expect(collector.named("execute_tool read_file")).toMatchObject([
    { ...below, status: { code: 2 }, "error.type": "not_found" },
  ]);
  expect(collector.hits).toMatchObject([{ path: "/v1/traces" }]);
  expect(collector.hits[0].text).not.toContain("private");

  const entries = holdfast
    .log()
    .split("\n")
    .filter((line) => line.includes(run.id));
  expect(entries).toEqual([
    expect.stringMatching(/event: 'tool.ended'.*tool: 'read_file'/),
    expect.stringMatching(`event: 'run.ended'.*status: 'succeeded'.*trace_id: '${root.traceId}'`),
  ]);
  expect(holdfast.log()).not.toContain("private");
});

test("a child is below the call that started it, whether a tool or a batch", async () => {
  const collector = await collect();
  const child = await holdfast.agent();
  const delegation = { agent: child.name, input: "Look." };
  const parent = await holdfast.agent(
    { delegates: [child.name] },
    turns({ calls: [{ name: "delegate", input: delegation }] }, "Done."),
  );
  await parent.run();
  await holdfast.http.post(`/v1/agents/${parent.name}/delegations`, { delegations: [delegation] });

  const lineOf = (span) => {
    const above = collector.spans().find((it) => it.spanId === span.parentSpanId && it.traceId === span.traceId);
    return [span.name, ...(above ? lineOf(above) : [])];
  };
  const [from, to] = [`invoke_agent ${child.name}`, `invoke_agent ${parent.name}`];
  await expect
    .poll(() => collector.named(from).map(lineOf))
    .toEqual([
      [from, "execute_tool delegate", to],
      [from, `delegate ${child.name}`, to],
    ]);
});

test("content is added when asked for, but not what a hook has replaced", async () => {
  const collector = await collect({ include_content: true });
  const hooks = [
    { at: "run_start", script: 'return { input: event.input.replace("4242-4242", "****") };' },
    { at: "run_end", script: 'return { output: "Card ****" };' },
  ];
  const agent = await holdfast.agent({ hooks }, turns(read("wiki/tea.md"), "Card 4242-4242"), {
    "wiki/tea.md": "Oolong",
  });
  expect(await agent.run("Buy 🍵 with 4242-4242")).toMatchObject({ output: "Card ****" });

  await expect.poll(collector.spans).toHaveLength(4);
  const [root] = collector.named(`invoke_agent ${agent.name}`);
  expect(JSON.parse(root["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "Buy 🍵 with ****" }] },
  ]);
  expect(root["gen_ai.output.messages"]).toContain("Card ****");
  expect(collector.named("execute_tool read_file")).toMatchObject([
    {
      "gen_ai.tool.call.arguments": '{"path":"wiki/tea.md"}',
      "gen_ai.tool.call.result": expect.stringContaining("Oolong"),
    },
  ]);
  expect(collector.hits[0].text).not.toContain("4242-4242");
});

test("spans go as protobuf by default, with secrets in the headers, and a collector that refuses raises an alert", async () => {
  const key = await holdfast.secret();
  const collector = await holdfast.receiver(({ headers }) => ({ status: 401, body: `Bad ${headers.authorization}` }));
  await setTracing({ endpoint: `${collector.url}/otlp/`, headers: { Authorization: `Bearer ${key.ref}` } });
  const run = await (await holdfast.agent()).run();

  await expect.poll(losses).toMatchObject([{ agent: null, message: expect.stringContaining("HTTP 401") }]);
  expect(collector.hits).toMatchObject([
    {
      path: "/otlp/v1/traces",
      headers: { authorization: `Bearer ${key.value}`, "content-type": "application/x-protobuf" },
      text: expect.stringContaining(run.id),
    },
  ]);
  expect(JSON.stringify(await losses()) + holdfast.log()).not.toContain(key.value);
});

test("a collector that hangs slows no run, and gets the same spans again once it has failed", async () => {
  const hang = gate();
  const collector = await collect({}, (_, index) => (index === 0 ? hang.wait() : {}));
  const agent = await holdfast.agent({}, { error: { status: 400 } });
  await agent.run();
  await hang.reached();
  expect(await agent.helpers(["One"])).toMatchObject({ status: "failed" });
  hang.open({ status: 503 });

  await expect.poll(collector.spans).toHaveLength(6);
  expect(collector.spans().slice(2, 4)).toEqual(collector.spans().slice(0, 2));
  expect(collector.spans()[1]).toMatchObject({ status: { code: 2 }, "error.type": "provider_error" });
});

test.each([
  [{ endpoint: "localhost:4318" }, "whole URL"],
  [{ endpoint: "https://otel.example.com", protocol: "grpc" }, "http/protobuf"],
  [{ endpoint: "https://otel.example.com", headers: { "x-key": "a\nb" } }, "one line"],
  [{ endpoint: "https://otel.example.com", headers: { "Content-Type": "text/plain" } }, "Content-Type"],
])("%j is refused", async (tracing, remedy) => {
  const { body } = await holdfast.http.patch("/v1/settings", { tracing });
  expect(body.error).toMatchObject({ code: "invalid_request", message: expect.stringContaining(remedy) });
});
