import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ProviderError, toFailedCall } from "../../src/models/errors.ts";
import { encodeRequest } from "../../src/models/send.ts";
import { startReceiver } from "../support/receiver.ts";
import { connectionTo, mockConversation, PROTOCOLS, requestWith, sse } from "./harness.ts";

const USAGE = { prompt_tokens: 10, completion_tokens: 5 };
const delta = (fields) => ({ choices: [{ delta: fields }] });
const finalChunk = (finish_reason, more = {}) => ({ choices: [{ delta: {}, finish_reason, ...more }], usage: USAGE });
const callDelta = (index, id, name, text) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: text } }] });

async function chatWith(model, ...chunks) {
  const { send, events } = mockConversation("openai-chat", { raw: sse(...chunks, "[DONE]") });
  return { ...(await send({ model })), events };
}
const chat = (...chunks) => chatWith(crypto.randomUUID(), ...chunks);
const joined = (list, kind) => list.map(({ type, text }) => (type === kind ? text : "")).join("");

test.for([
  ["content_filter: RECITATION", {}, "refusal"],
  ["SAFETY", {}, "refusal"],
  ["sensitive", {}, "refusal"],
  ["stop", { native_finish_reason: "PROHIBITED_CONTENT" }, "refusal"],
  ["stop", { native_finish_reason: "MAX_TOKENS" }, "truncated"],
  ["network_error", {}, "truncated"],
  ["a_new_reason", {}, "truncated"],
  ["incomplete", {}, "truncated"],
  ["FINISH_REASON_UNSPECIFIED", {}, "truncated"],
  ["TOO_MANY_TOOL_CALLS", {}, "truncated"],
  ["eos", {}, "end"],
  ["COMPLETE", {}, "end"],
  ["stop", { native_finish_reason: "end_turn" }, "end"],
])("text that finishes with %s %j has the stop reason %s", async ([reason, more, stop]) => {
  expect(await chat(delta({ content: "First," }), finalChunk(reason, more))).toMatchObject({ stop });
});

test.for([
  ["twice", [callDelta(0, "a", "lookup", "{}"), callDelta(1, "a", "lookup", "{}")], ["{}"]],
  ["twice at one index", [callDelta(0, "a", "lookup", "{}"), callDelta(0, "a", "lookup", "{}")], ["{}"]],
  [
    "with a changing id",
    [callDelta(0, "a", "lookup", ""), callDelta(0, "b", null, '{"x":'), callDelta(0, "c", null, "1}")],
    ['{"x":1}'],
  ],
  [
    "with a changing id and an empty piece",
    [callDelta(0, "a", "lookup", ""), callDelta(0, "b", null, ""), callDelta(0, "b", null, '{"x":1}')],
    ['{"x":1}'],
  ],
  [
    "twice in pieces at one index",
    [1, 2].flatMap(() => [callDelta(0, "a", "lookup", ""), callDelta(0, null, null, '{"x":1}')]),
    ['{"x":1}'],
  ],
  [
    "beside another with its id",
    [callDelta(0, "a", "lookup", "{}"), callDelta(1, "a", "lookup", '{"x":1}')],
    ["{}", '{"x":1}'],
  ],
  ["beside an equal one", [callDelta(0, "a", "lookup", "{}"), callDelta(1, "b", "lookup", "{}")], ["{}", "{}"]],
])("a call that is streamed %s is decoded correctly", async ([, pieces, inputs]) => {
  const { parts } = await chat(...pieces, finalChunk("tool_calls"));
  expect(parts.map((part) => part.arguments)).toEqual(inputs);
  expect(new Set(parts.map(({ id }) => id)).size).toBe(inputs.length);
});

test("a call with no name, no id and deeply nested arguments is normalized so that it can be rejected", async () => {
  const output = [{ type: "function_call", arguments: `{"a":${"[".repeat(9000)}${"]".repeat(9000)}}` }];
  const { parts } = await mockConversation("openai-responses", { raw: JSON.stringify({ output }) }).send();
  expect(parts).toEqual([
    { type: "tool_call", id: expect.stringMatching(/^call_/), name: "unnamed", arguments: `{"a":${"[".repeat(99)}` },
  ]);
});

describe("thinking that a server leaves in the text", () => {
  const CASES = [
    ["<think>Hm.</think>\n\nYes.", "Hm.", "Yes."],
    ["They seem cross.\n</think>\n\nGood morning.", "They seem cross.\n", "Good morning."],
    ["\n<think>Never closed", "Never closed", ""],
    ["</think>Yes.", "", "Yes."],
    ["Nobody asked. </think> No.", "Nobody asked. ", "No."],
    ["Hm\n  </think>\nNo.", "Hm\n  ", "No."],
    ...[
      "Close it with </think> then.",
      "Write `</think>`.",
      '{"a": "x</think>y"}',
      "```\n</think>\n```",
      "1 < 2 </th",
    ].map((text) => [text, "", text]),
  ];

  test.for(CASES)(
    "%j splits into the thinking %j and the answer %j for any chunk size",
    async ([text, thinking, answer]) => {
      const property = fc.asyncProperty(fc.integer({ min: 1, max: 12 }), async (size) => {
        const chunks = text.match(new RegExp(`.{1,${size}}`, "gs")).map((content) => delta({ content }));
        const { parts, events } = await chat(...chunks, finalChunk("stop"));
        const kept = events.slice(events.findLastIndex(({ type }) => type === "restart") + 1);
        for (const list of [parts, kept])
          expect([joined(list, "thinking"), joined(list, "text")]).toEqual([thinking, answer]);
      });
      await fc.assert(property, { seed: 17, numRuns: 5 });
    },
  );

  test("restarts the stream only once: that model's later text is buffered until the tag, until a reply has none", async () => {
    const reply = async (reason, ...pieces) => {
      const { events, parts } = await chatWith(
        "r1",
        ...pieces.map((content) => delta({ content })),
        finalChunk(reason),
      );
      return [events.map(({ type }) => type).join(" "), joined(parts, "text")];
    };
    expect(await reply("stop", "Hm.", "</think>", "Yes.")).toEqual(["text restart thinking text", "Yes."]);
    expect(await reply("stop", "Hm.", "</think>", "Yes.")).toEqual(["thinking text", "Yes."]);
    expect(await reply("length", "Hm, ", "and")).toEqual(["", ""]);
    expect(await reply("stop", "One, ", "two.")).toEqual(["text", "One, two."]);
    expect(await reply("stop", "One, ", "two.")).toEqual(["text text", "One, two."]);
  });
});

test("if a Responses server never reports truncation, an answer at the output limit counts as truncated", async () => {
  const reply = (output_tokens) => ({
    raw: JSON.stringify({ status: "completed", output: [], usage: { input_tokens: 5, output_tokens } }),
  });
  const stopAfter = async (tokens) => (await mockConversation("openai-responses", reply(tokens)).send()).stop;
  expect([await stopAfter(999), await stopAfter(1000)]).toEqual(["end", "truncated"]);
});

test.for(PROTOCOLS)("over %s, an overload that is a stream's first event costs nothing", async (protocol) => {
  const raw = sse({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } });
  expect(await mockConversation(protocol, { raw }).send()).toMatchObject({ fault: "transient", billable: false });
});

const quota = (quotaId) => [{ violations: [{ quotaId }] }, { retryDelay: "20.5s" }];

test.for([
  [
    429,
    [{ error: { message: "Quota", details: quota("RequestsPerMinute") } }],
    { fault: "transient", retryAfterMs: 20_500 },
  ],
  [429, [{ error: { message: "Quota", details: quota("RequestsPerDayPerModel") } }], { fault: "account" }],
  [429, { error: { message: "Please try again in 1m2.5s. Upgrade?" } }, { retryAfterMs: 62_500 }],
  [429, { error: { message: "Please try again in 450ms." } }, { retryAfterMs: 450 }],
  [429, { error: { message: "Please retry after 6 seconds." } }, { retryAfterMs: 6000 }],
  [400, { error: { code: "tool_use_failed", message: "Bad call" } }, { fault: "malformed", billable: true }],
  [400, { message: "max_tokens is too large: 20096" }, { message: expect.stringContaining("`max_output_tokens`") }],
  [500, { error: { message: "image input is not supported" } }, { fault: "rejected" }],
  [400, { message: "This model's maximum context length is 4096" }, { fault: "context_overflow" }],
  [
    400,
    { error: { message: "Provider error", metadata: { raw: "prompt is too long" } } },
    { fault: "context_overflow" },
  ],
])("%i with the body %j is %j", async ([status, body, expected], { onTestFinished }) => {
  const server = await startReceiver({ status, body });
  onTestFinished(server.close);
  const connection = connectionTo("openai-chat", { url: server.url, key: "key" });
  expect(await mockConversation("openai-chat", "").send({}, { connection })).toMatchObject(expected);
});

test("a header's secret is redacted from an error message", () => {
  const error = new ProviderError({ status: 401, body: "Bad header: hunter2" });
  expect(toFailedCall(error, { provider: "acme", apiKey: null, secrets: ["hunter2"] }).message).not.toContain(
    "hunter2",
  );
});

describe("a history", () => {
  const turn = (id, isForeign, text = "{}") => [
    { role: "assistant", parts: [{ type: "tool_call", id, name: "lookup", arguments: text }], isForeign },
    { role: "tool", callId: id, text: "found", isError: false },
  ];
  const user = { role: "user", text: "Hello" };
  const sent = (model, messages, tuning?) =>
    encodeRequest("openai-chat", requestWith({ model, system: [], messages, tuning })).messages;

  test.for([
    ["moonshotai/kimi-k2", ["functions.lookup:0", "functions.lookup:1", "functions.lookup:2"]],
    ["mistral-large-latest", Array(3).fill(expect.stringMatching(/^[a-zA-Z0-9]{9}$/))],
    ["qwen3", ["functions.lookup:0", "toolu_1", "functions_lookup_0_2"]],
  ])("gives %s the call ids that it needs", ([model, expected]) => {
    const messages = sent(model, [
      user,
      ...turn("functions.lookup:0"),
      ...turn("toolu.1", true),
      ...turn("functions.lookup:0"),
    ]);
    const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(ids).toEqual(expected);
    expect(messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual([...new Set(ids)]);
  });

  test("gets an assistant turn between a tool result and a user message, for Mistral and local servers", () => {
    const roles = (model, tuning?) => sent(model, [user, ...turn("a"), user, user], tuning).map(({ role }) => role);
    const alternating = ["user", "assistant", "tool", "assistant", "user"];
    expect([roles("devstral"), roles("gemma3", { isLocal: true })]).toEqual([alternating, alternating]);
    expect(roles("gpt-4o")).toEqual(["user", "assistant", "tool", "user"]);
  });

  test.for(PROTOCOLS)("has no lone surrogate in a call's input, over %s", (protocol) => {
    const messages = [user, ...turn("a", false, '{"\\ud83c": ["party \\ud83c", "\\ud83c\\udf89"]}')];
    const body = JSON.stringify(encodeRequest(protocol, requestWith({ messages })));
    expect(body).not.toMatch(/ud83c/i);
    expect(body).toContain("🎉");
  });
});
