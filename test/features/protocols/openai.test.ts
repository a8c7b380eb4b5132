import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { decide, refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const clientWith = (apiKey) => new OpenAI({ baseURL: `${holdfast.url}/v1`, apiKey });
const openai = clientWith(holdfast.adminToken);

const request = ({ name }, more = {}) => ({ model: name, messages: [{ role: "user", content: "Go." }], ...more });
const plain = (agent, more = {}, client = openai) => client.chat.completions.create(request(agent, more));
const streamed = (agent, more = {}, client = openai) =>
  client.chat.completions
    .stream(request(agent, { stream_options: { include_usage: true }, ...more }))
    .finalChatCompletion();
const said = ({ choices }) => choices[0].message.content;
const refusal = (promise) => promise.catch((error) => error);

describe.each([
  ["a plain completion", plain],
  ["a streamed completion", streamed],
])("%s", (_, complete) => {
  test("is a run, with its usage, that receives the whole conversation", async () => {
    const agent = await holdfast.agent({}, { text: "Grüße 👋", usage: { fresh: 1000, cacheRead: 200, output: 30 } });
    const messages = [
      { role: "developer", content: "Be brief." },
      { role: "user", content: "I am Ada." },
      { role: "assistant", content: "Hello, Ada.", refusal: null },
      { role: "user", content: [{ type: "text", text: "Greet me." }] },
    ];
    const completion = await complete(agent, { messages, max_completion_tokens: 300, seed: 7, temperature: null });
    expect(completion).toMatchObject({
      model: agent.name,
      choices: [{ message: { role: "assistant", content: "Grüße 👋" }, finish_reason: "stop" }],
      usage: { prompt_tokens: 1200, completion_tokens: 30, total_tokens: 1230, cost_usd: agent.billUsd() },
    });
    expect(agent.calls).toMatchObject([{ limit: 300, system: expect.stringContaining("Be brief.") }]);
    expect(agent.calls[0].input).toMatch(/"user">\nI am Ada\..*"assistant">\nHello, Ada\..*Greet me\.$/s);
    expect((await holdfast.read(completion.id)).output).toBe("Grüße 👋");
  });

  test.each(["skip", "wait"])("is refused with 402 by a cap whose action is %s", async (daily_action) => {
    const agent = await holdfast.agent({ budget: { daily_usd: 0.000001, daily_action } });
    const error = await refusal(complete(agent));
    expect(error).toMatchObject({ status: 402, type: "insufficient_quota", code: "budget_exceeded" });
    expect(agent.calls).toEqual([]);
    await holdfast.cancel(error.error.details.run_id);
  });

  test("names the approval that it waits for, is not tried again, and its run goes on", async () => {
    const { agent, server } = await refundAgent(holdfast);
    const headers = { "idempotency-key": "once" };
    const keyed = openai.withOptions({ defaultHeaders: headers });
    const { code, error } = await refusal(complete(agent, {}, keyed));
    expect([code, server.hits]).toEqual(["approval_required", []]);

    await decide(holdfast, { id: error.details.approval_ids[0] });
    expect(said(await complete(agent, {}, keyed))).toBe("Done.");
    expect([agent.calls.length, server.hits.length]).toEqual([2, 1]);
  });

  test("reports a provider's refusal, and the client does not pay for a second run", async () => {
    const agent = await holdfast.agent({}, { error: { status: 400 } });
    expect(await refusal(complete(agent))).toMatchObject({ code: "provider_error", type: "server_error" });
    expect(agent.calls).toHaveLength(1);
  });

  test("has only the answer that fits `response_format`, with no draft and no code fence", async () => {
    const agent = await holdfast.agent({}, sequence("Four, I think.", '```json\r\n{"sum":4}\r\n```\n'));
    const response_format = zodResponseFormat(z.object({ sum: z.number() }), "sum");
    expect(said(await complete(agent, { response_format }))).toBe('{"sum":4}');
  });
});

test("text streams while the model writes, with a blank line between turns", async () => {
  const midway = gate();
  const looking = { ...calling("read_file", { path: "agent.yaml" }), text: "Looking." };
  const agent = await holdfast.agent({}, turns(looking, { text: "Found it.", stall: { until: midway.wait() } }));
  let text = "";
  for await (const { choices } of await plain(agent, { stream: true })) {
    text += choices[0].delta.content ?? "";
    if (text.includes("Fo")) midway.open();
  }
  expect(text).toBe("Looking.\n\nFound it.");
});

test("a stream has what a hook made of the answer, and not what the model wrote", async () => {
  const hooks = [{ at: "run_end", script: 'return { output: "Card ****." }' }];
  expect(said(await streamed(await holdfast.agent({ hooks }, "Card 4242.")))).toBe("Card ****.");
});

test("a model call that breaks off is not streamed twice, and a retry that differs is an error", async () => {
  const retrying = (text) => holdfast.agent({}, sequence({ text: "One two three.", cut: "text" }, text));
  const [same, different] = await Promise.all(
    ["One two three.", "Quite another."].map(async (text) => refusal(streamed(await retrying(text)))),
  );
  expect(said(same)).toBe("One two three.");
  expect(different.code).toBe("answer_replaced");
});

test("an answer that stays cut off finishes with `length`", async () => {
  const agent = await holdfast.agent({}, { text: "And on", stop: "max_tokens" });
  const [whole, stream] = [await plain(agent), await streamed(agent)];
  expect([whole, stream]).toMatchObject(Array(2).fill({ choices: [{ finish_reason: "length" }] }));
  expect(said(stream)).toBe(said(whole));
});

test("an approval that a delegate waits for ends the wait too", async () => {
  const { agent: clerk } = await refundAgent(holdfast);
  const delegating = calling("delegate", { agent: clerk.name, input: "Refund." });
  const error = await refusal(plain(await holdfast.agent({ delegates: [clerk.name] }, delegating)));
  expect(error).toMatchObject({ status: 409, code: "approval_required" });
  expect(clerk.calls).toHaveLength(1);
  await holdfast.cancel(error.error.details.run_id);
});

test("an image in a data: URL reaches the model, and what cannot be used is refused with its cause", async () => {
  const agent = await holdfast.agent();
  const saying = (content) => ({ messages: [{ role: "user", content }] });
  const showing = (url) => saying([{ type: "image_url", image_url: { url } }]);
  for (const [body, status, cause] of [
    [showing(`${holdfast.url}/healthz`), 400, "data: URL"],
    [showing("data:image/tiff;base64,AAAA"), 400, "image/png"],
    [saying([{ type: "input_audio" }]), 400, "image_url"],
    [saying(" "), 400, "user message"],
    [{ messages: [] }, 400, "messages"],
    [{ model: "GPT-4.1" }, 404, "/v1/models"],
    [{ model: "nobody" }, 404, "no agent nobody"],
  ]) {
    const expected = { status, type: "invalid_request_error", message: expect.stringContaining(cause) };
    expect(await refusal(plain(agent, body))).toMatchObject(expected);
  }
  await plain(agent, showing("data:image/PNG;base64,aW1hZ2Ux"));
  expect(agent.calls).toMatchObject([{ text: expect.stringContaining("aW1hZ2Ux") }]);
});

test("a token lists and runs only its own agents, and only with the scope", async () => {
  const [own, other] = await Promise.all([holdfast.agent(), holdfast.agent()]);
  const confined = clientWith((await holdfast.token(["run"], [own.name])).token);
  const reader = clientWith((await holdfast.token(["read"])).token);

  await expect.poll(async () => (await confined.models.list()).data).toMatchObject([{ id: own.name }]);
  expect(await confined.models.retrieve(own.name)).toMatchObject({ object: "model" });
  for (const attempt of [
    () => confined.models.retrieve(other.name),
    () => plain(other, {}, confined),
    () => plain(own, {}, reader),
  ])
    expect(await refusal(attempt())).toMatchObject({ status: 403, type: "permission_error" });
  expect(await refusal(clientWith("wrong").models.list())).toMatchObject({ status: 401, type: "authentication_error" });
  expect([own.calls, other.calls]).toEqual([[], []]);
});

test("a chat goes on with its newest files, whatever older ones it has", async () => {
  const agent = await holdfast.agent();
  const showing = (url) => ({ role: "user", content: [{ type: "image_url", image_url: { url } }] });
  const encoded = (n) => btoa(`picture ${n}.`);
  const pictures = Array.from({ length: 22 }, (_, n) => showing(`data:image/png;base64,${encoded(n)}`));
  const messages = [...pictures, showing("https://example.com/a.png"), { role: "user", content: "Thanks." }];
  await plain(agent, { messages });
  const [{ text, input }] = agent.calls;
  expect(pictures.map((_, n) => text.includes(encoded(n)))).toEqual([false, false, ...Array(20).fill(true)]);
  expect(input.match(/no longer shown: 1/g)).toHaveLength(3);

  const large = (n) => showing(`data:image/png;base64,${Buffer.alloc(3_000_000, n + 1).toString("base64")}`);
  const { id } = await plain(agent, { messages: [0, 1, 2].map(large) });
  expect((await holdfast.read(id)).attachments).toHaveLength(2);

  const heic = showing(`data:image/jpeg;base64,${btoa("\0\0\0\x18ftypheic")}`);
  expect(await refusal(plain(agent, { messages: [heic] }))).toMatchObject({ status: 400 });
  expect((await holdfast.read((await plain(agent, { messages: [heic, pictures[0]] })).id)).attachments).toHaveLength(1);
});

test("a generated schema is taken in its own dialect, and still checks the answer", async () => {
  const schema = {
    $id: "Order",
    type: "object",
    madeBy: "a generator",
    properties: {
      discriminator: { $ref: "#/components/schemas/Kind", "x-order": 1 },
      note: { type: "string", nullable: true, example: "Ring twice", examples: [] },
      size: { type: "number", minimum: 0, exclusiveMinimum: true },
      at: { type: "array", items: [{ type: "number" }], additionalItems: false },
    },
    components: { schemas: { Kind: { oneOf: [{ const: "rail" }], discriminator: { propertyName: "kind" } } } },
  };
  const good = '{"discriminator": "rail", "note": null, "size": 1, "at": [2]}';
  const bad = '{"discriminator": "air", "note": 1, "size": 0, "at": [2, 3]}';
  const agent = await holdfast.agent({}, sequence(bad, `Here it is: ${good} Anything else?`));
  const response_format = { type: "json_schema", json_schema: { name: "Order", schema } };
  expect(said(await plain(agent, { response_format }))).toBe(good);
  expect(agent.calls[1].input).toMatch(/discriminator.*note/s);
});

test("a query that a client adds is ignored", async () => {
  const agent = await holdfast.agent({}, "Hello.");
  const azure = openai.withOptions({ defaultQuery: { "api-version": "2026-10-01" } });
  expect(said(await plain(agent, {}, azure))).toBe("Hello.");
  expect(await azure.models.retrieve(agent.name)).toMatchObject({ id: agent.name });
  expect((await azure.models.list()).object).toBe("list");
});
