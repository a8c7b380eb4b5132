import * as fc from "fast-check";
import { expect, test } from "vitest";
import { qualifyModel, splitModel } from "../../src/models/names.ts";
import { encodeRequest } from "../../src/models/send.ts";
import { mockConversation, PROTOCOLS, requestWith } from "./harness.ts";

const text = fc.constantFrom("", " \n", "Hello", "half \ud83d");
const part = fc.oneof(
  fc.record({ type: fc.constant("text"), text }),
  fc.record({ type: fc.constant("thinking"), text }),
  fc.record({
    type: fc.constant("tool_call"),
    id: fc.constantFrom("", "a", "a_1", "functions.lookup:0", "functions_lookup_0", "x".repeat(90)),
    name: fc.constant("lookup"),
    arguments: fc.constantFrom("", "{}", '{"a":', "[1]", "null", '{"a":1}'),
  }),
);
const exchange = fc
  .tuple(fc.array(part, { maxLength: 4 }), text, fc.boolean())
  .map(([parts, content, isError]) => [
    { role: "assistant", parts, isForeign: true },
    ...parts
      .filter(({ type }) => type === "tool_call")
      .map(({ id }) => ({ role: "tool", callId: id, text: content, isError })),
    { role: "user", text: content },
  ]);
const history = fc
  .tuple(text, fc.array(exchange, { maxLength: 4 }))
  .map(([first, rest]) => [{ role: "user", text: first }, ...rest.flat()]);

test.each(PROTOCOLS)("%s accepts any paired history, and encoding is pure", async (protocol) => {
  const { send, script, bodyOf } = mockConversation(protocol, "Fine.");
  const property = fc.asyncProperty(history, async (messages) => {
    const before = JSON.stringify(messages);
    expect(bodyOf({ messages })).toEqual(bodyOf({ messages }));
    expect(JSON.stringify(messages)).toBe(before);
    expect(await send({ messages })).toMatchObject({ kind: "answered" });
  });
  await fc.assert(property, { seed: 2, numRuns: 60 });
  expect(script.refusals).toEqual([]);
});

test("a longer history starts with the shorter one, so the cache keeps hitting", async () => {
  const items = (messages) => encodeRequest("openai-responses", requestWith({ messages })).input;
  const property = fc.property(history, exchange, (messages, more) => {
    expect(items([...messages, ...more]).slice(0, items(messages).length)).toEqual(items(messages));
  });
  await fc.assert(property, { seed: 2 });
});

test("an earlier answer includes its type in Responses, as llama.cpp requires", () => {
  const messages = [
    { role: "user", text: "Hello" },
    { role: "assistant", parts: [{ type: "text", text: "Hi" }] },
    { role: "user", text: "Bye" },
  ];
  const { input } = encodeRequest("openai-responses", requestWith({ messages }));
  expect(input[1]).toEqual({ type: "message", role: "assistant", content: "Hi" });
});

test("Anthropic gets a cache breakpoint after each system block and at the end, at most four, and none if caching is off", () => {
  const encode = (fields) => encodeRequest("anthropic", requestWith({ system: ["a", " ", "b", "c", "d"], ...fields }));
  const { system, messages } = encode({
    messages: [
      { role: "user", text: "One" },
      { role: "user", text: "Two" },
    ],
  });
  expect(system.map((block) => "cache_control" in block)).toEqual([true, true, true, false]);
  expect(messages.map(({ content }) => content.map((block) => "cache_control" in block))).toEqual([[false, true]]);
  expect(JSON.stringify(encode({ cache: false }))).not.toContain("cache_control");
});

test.each([
  ["anthropic", "claude-haiku-4-5", undefined],
  ["openai-responses", "gpt-4o-mini", 0],
  ["openai-responses", "o3", undefined],
  ["openai-chat", "gpt-oss:20b", 0],
  ["openai-chat", "openai/gpt-6.2-sol", undefined],
  ["openai-chat", "anthropic/claude-haiku-4.5", undefined],
])("over %s, %s is sent the temperature %s", (protocol, model, sent) => {
  expect(encodeRequest(protocol, requestWith({ model, temperature: 0 })).temperature).toBe(sent);
});

test.each(PROTOCOLS)("%s keeps withheld tools defined, and mentions none when there are none", (protocol) => {
  const withheld = encodeRequest(protocol, requestWith({ withholdTools: true }));
  expect([withheld.tools.length, withheld.tool_choice.type ?? withheld.tool_choice]).toEqual([1, "none"]);
  expect(JSON.stringify(encodeRequest(protocol, requestWith({ tools: [], withholdTools: true })))).not.toContain(
    "tool",
  );
});

test("only claude-* and gpt-* need no provider, and a name may have slashes of its own", () => {
  const names = ["claude-haiku-4-5", "gpt-4o", "router/a/b", "llama3", "/x", "x/", ""];
  expect(names.map(qualifyModel)).toEqual([
    "anthropic/claude-haiku-4-5",
    "openai/gpt-4o",
    "router/a/b",
    null,
    null,
    null,
    null,
  ]);
  expect(splitModel("router/a/b")).toEqual({ provider: "router", name: "a/b" });
});
