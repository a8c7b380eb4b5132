import { describe, expect, onTestFinished, test, vi } from "vitest";
import { costOf, findPrice } from "../../src/core/budget/prices.ts";
import { countTokens } from "../../src/models/send.ts";
import { never, startModelServer, turns } from "../support/model-server.ts";
import { afterTurn, connectionTo, mockConversation, PROTOCOLS, server } from "./harness.ts";

const TWO_CALLS = [
  { name: "lookup", input: { word: "tea" } },
  { name: "lookup", input: { word: "茶" } },
];
const INTERRUPTED = { kind: "failed", fault: "transient", billable: true };

describe.each(PROTOCOLS)("%s", (protocol) => {
  test("the body on the wire is the encoded one, and the answer streams in order", async () => {
    const { send, script, bodyOf, streamedText } = mockConversation(protocol, { text: "Grüße 👋 aus Köln", deltas: 5 });
    expect(await send()).toMatchObject({ kind: "answered", stop: "end", parts: [{ text: "Grüße 👋 aus Köln" }] });
    expect(streamedText("text")).toHaveLength(5);
    expect(streamedText("text").join("")).toBe("Grüße 👋 aus Köln");
    expect(JSON.stringify(script.calls[0].body)).toBe(JSON.stringify(bodyOf()));
  });

  test("a reply that arrives byte by byte with CRLF line ends reads the same", async () => {
    const { send } = mockConversation(protocol, "Grüße 👋");
    const trickle = async (url, init) => {
      const bytes = Buffer.from(`\uFEFF${(await (await fetch(url, init)).text()).replaceAll("\n", "\r\n")}`);
      return new Response(ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte))));
    };
    expect(await send({}, { fetch: trickle })).toMatchObject({ kind: "answered", parts: [{ text: "Grüße 👋" }] });
  });

  test("thinking and parallel calls survive storage and are accepted back", async () => {
    const { send, script, streamedText } = mockConversation(
      protocol,
      turns({ thinking: "Two words.", text: "Looking.", calls: TWO_CALLS }, "Done."),
    );
    const first = await send({ model: "claude-sonnet-5-6" });
    expect(first).toMatchObject({
      stop: "tool_calls",
      parts: [
        { text: "Two words." },
        { text: "Looking." },
        { arguments: '{"word":"tea"}' },
        { arguments: '{"word":"茶"}' },
      ],
    });
    expect(streamedText("thinking").join("")).toBe("Two words.");

    expect(await send({ model: "claude-sonnet-5-6", messages: afterTurn(first) })).toMatchObject({
      parts: [{ text: "Done." }],
    });
    expect(JSON.stringify(script.calls[1].body)).toContain("Two words.");
    expect(script.calls[1].results).toEqual(["found", "found"]);
  });

  test("cached tokens are billed once, and the cost agrees with the provider's", async () => {
    const { send, script } = mockConversation(protocol, {
      text: "Hi",
      usage: { fresh: 1000, cacheRead: 9000, output: 100 },
    });
    const { usage } = await send({ model: "claude-sonnet-4-6" });
    expect(usage).toEqual({ input_tokens: 10_000, cache_read_tokens: 9000, cache_write_tokens: 0, output_tokens: 100 });
    expect(costOf(await findPrice("anthropic/claude-sonnet-4-6", {}), usage)).toBe(7_200_000);
    expect(script.bill()).toBe(7_200_000);
  });

  test.each([null, { fresh: 0, output: 0 }])("usage of %j is missing, not free", async (usage) => {
    expect(await mockConversation(protocol, { text: "Hi", usage }).send()).toMatchObject({
      kind: "answered",
      usage: null,
    });
  });

  test.each(["llama3", "gpt-6.2-sol"])("%s respects the output limit, even inside a tool call", async (model) => {
    const { send } = mockConversation(protocol, { calls: [{ name: "lookup", input: { word: "x".repeat(400) } }] });
    expect(await send({ model, maxOutputTokens: 16, temperature: 0.5 })).toMatchObject({
      stop: "truncated",
      usage: { output_tokens: 16 },
    });
  });

  test("a JSON answer to a streaming request is read, and its text is still emitted", async () => {
    const { send, streamedText } = mockConversation(protocol, {
      json: true,
      text: "Whole.",
      calls: TWO_CALLS,
      usage: { cacheWrite: 7 },
    });
    expect(await send()).toMatchObject({
      stop: "tool_calls",
      parts: [{ text: "Whole." }, {}, {}],
      usage: { cache_write_tokens: 7 },
    });
    expect(streamedText("text")).toEqual(["Whole."]);
  });

  test.each([
    { cut: "text" },
    { cut: "arguments" },
    { drop: "text" },
    { drop: true },
    { raw: "" },
    { raw: "data: {oops\n\n" },
  ])("a reply broken by %j fails, is billable and is not retried by the SDK", async (fault) => {
    const { send, script } = mockConversation(protocol, { text: "Half of this.", calls: TWO_CALLS, ...fault });
    expect(await send()).toMatchObject(INTERRUPTED);
    expect(script.calls).toHaveLength(1);
  });

  test("a cancel in mid-stream closes the socket", async () => {
    const { send, script } = mockConversation(protocol, { text: "Half of this.", stall: {} });
    const cancel = new AbortController();
    const onEvent = ({ type }) => type === "text" && setImmediate(() => cancel.abort());
    expect(await send({}, { signal: cancel.signal, onEvent })).toMatchObject(INTERRUPTED);
    await script.calls[0].ended;
    expect(script.calls[0].state).toBe("hung_up");
  });

  test("a cancel before the headers closes the socket and is billable", async () => {
    const { send, script } = mockConversation(protocol, { hold: never });
    const cancel = new AbortController();
    const outcome = send({}, { signal: cancel.signal });
    const call = await script.called();
    cancel.abort();
    expect(await outcome).toMatchObject(INTERRUPTED);
    await call.ended;
    expect(call.state).toBe("hung_up");
  });

  test("a call cancelled beforehand is never sent", async () => {
    const { send, script } = mockConversation(protocol, "Hi");
    expect(await send({}, { signal: AbortSignal.abort() })).toMatchObject({ kind: "failed", billable: false });
    expect(script.calls).toEqual([]);
  });

  test.each([{ hold: never }, { text: "Half of this.", stall: {} }])("silence ends the call (%#)", async (reply) => {
    const connection = { ...connectionTo(protocol), timeouts: { silenceS: 0.05 } };
    const outcome = await mockConversation(protocol, reply).send({}, { connection });
    expect(outcome).toMatchObject({ ...INTERRUPTED, message: expect.stringContaining("silent") });
  });

  test("a call ends at its time limit, long before it would count as silent", async () => {
    const connection = { ...connectionTo(protocol), timeouts: { callS: 0.05 } };
    const outcome = await mockConversation(protocol, { text: "Half of this.", stall: {} }).send({}, { connection });
    expect(outcome).toMatchObject({ ...INTERRUPTED, message: expect.stringContaining("`timeout_s` of 0.05") });
  });

  test("a server that keeps the socket open after its last event has still answered", async () => {
    const lingering = async (url, init) => {
      const bytes = await (await fetch(url, init)).bytes();
      return new Response(new ReadableStream({ start: (stream) => stream.enqueue(bytes) }));
    };
    expect(await mockConversation(protocol, "Hi").send({}, { fetch: lingering })).toMatchObject({ kind: "answered" });
  });

  test.each([
    [{ status: 429 }, "transient"],
    [{ status: 500 }, "transient"],
    [{ status: 529 }, "transient"],
    [{ status: 401 }, "account"],
    [{ status: 402 }, "account"],
    [{ status: 429, type: "insufficient_quota" }, "account"],
    [{ status: 429, code: "enforced_spend_limit_reached" }, "account"],
    [{ status: 400, message: "You have reached your specified API usage limits." }, "account"],
    [{ status: 429, message: "Rate limit reached. See /account/billing to raise it." }, "transient"],
    [{ status: 413 }, "context_overflow"],
    [{ status: 400 }, "rejected"],
    [{ status: 404 }, "rejected"],
  ])("the HTTP error %j is %s, free and tried once", async (error, fault) => {
    const { send, script } = mockConversation(protocol, { error });
    expect(await send()).toMatchObject({ kind: "failed", fault, billable: false, usage: null });
    expect(script.calls).toHaveLength(1);
  });

  test("a gateway's timeout may have been billed", async () => {
    expect(await mockConversation(protocol, { error: { status: 504 } }).send()).toMatchObject(INTERRUPTED);
  });

  test("a redirect is not followed", async () => {
    const { send, script } = mockConversation(protocol, {
      error: { status: 307, headers: { location: `${server.url}/v1/messages` } },
    });
    expect(await send()).toMatchObject({ fault: "rejected", message: expect.stringContaining("307") });
    expect([script.calls.length, script.refusals]).toEqual([1, []]);
  });

  test.each([
    [{ "retry-after": "7" }, 7000],
    [{ "retry-after": "7", "retry-after-ms": "250" }, 250],
    [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, 0],
    [{ "retry-after": "soon" }, undefined],
  ])("the headers %j ask for a wait of %s ms", async (headers, wait) => {
    expect((await mockConversation(protocol, { error: { status: 429, headers } }).send()).retryAfterMs).toBe(wait);
  });

  test.each([
    [{ status: 529 }, "transient"],
    [{ status: 400 }, "rejected"],
    [{ status: 429, type: "insufficient_quota" }, "account"],
  ])("the error %j inside a stream is %s and billable", async (error, fault) => {
    const { send } = mockConversation(protocol, { text: "Half of this.", error: { ...error, at: "text" } });
    expect(await send()).toMatchObject({ kind: "failed", fault, billable: true });
  });

  test("an error as the JSON body of a 200 is a failure", async () => {
    const { send } = mockConversation(protocol, { raw: '{"error":{"code":402,"message":"No funds"}}' });
    expect(await send()).toMatchObject({ fault: "account", message: expect.stringContaining("No funds") });
  });

  test("a prompt past the context window is an overflow", async () => {
    const outcome = await mockConversation(protocol, "Hi").send({
      messages: [{ role: "user", text: "x".repeat(900_000) }],
    });
    expect(outcome).toMatchObject({ fault: "context_overflow", billable: false });
  });

  test("an error that quotes the key is short and does not repeat it", async () => {
    const { message } = await mockConversation(protocol, {
      error: { status: 401, message: `Bad key ${server.key}. `.repeat(99) },
    }).send();
    expect(message).not.toContain(server.key.slice(0, 12));
    expect(message.length).toBeLessThan(700);
  });

  test("a key that no header can carry is never sent", async () => {
    const { send } = mockConversation(protocol, "Hi");
    const using = (apiKey) => send({}, { connection: { ...connectionTo(protocol), apiKey } });
    expect(await using("sk-one\nsk-two")).toMatchObject({ fault: "account", billable: false });
  });

  test("a refused connection costs nothing", async () => {
    const gone = await startModelServer();
    await gone.close();
    const outcome = await mockConversation(protocol, "Hi").send({}, { connection: connectionTo(protocol, gone) });
    expect(outcome).toMatchObject({ fault: "transient", billable: false });
  });

  test("a keyless server is sent no key, whatever the environment holds", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID"])
      vi.stubEnv(name, "ambient");
    const local = await startModelServer({ key: null });
    onTestFinished(() => vi.unstubAllEnvs() && local.close());
    expect(
      await mockConversation(protocol, "Hi").send({}, { connection: connectionTo(protocol, local) }),
    ).toMatchObject({
      kind: "answered",
    });
    const { headers } = local.unscripted.calls[0];
    expect(headers.authorization).toBeUndefined();
    expect(JSON.stringify(headers)).not.toContain("ambient");
  });

  test("the count is the provider's where it has one, and null on failure", async () => {
    const { send, bodyOf } = mockConversation(protocol, "Hi");
    const count = (connection) =>
      countTokens({ connection, body: bodyOf({ temperature: 1 }), signal: new AbortController().signal });
    const { usage } = await send();
    expect(await count(connectionTo(protocol))).toBe(protocol === "openai-chat" ? null : usage.input_tokens);
    expect(await count({ ...connectionTo(protocol), apiKey: "wrong" })).toBeNull();
  });
});
