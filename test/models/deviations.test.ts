import { describe, expect, test } from "vitest";
import { afterTurn, mockConversation, sse } from "./harness.ts";

describe("Anthropic", () => {
  test.each([
    ["end_turn", "tool_calls"],
    ["stop_sequence", "tool_calls"],
    ["tool_use", "tool_calls"],
    ["max_tokens", "truncated"],
    ["pause_turn", "truncated"],
    ["server_timeout", "truncated"],
    ["compaction", "truncated"],
    ["a_reason_from_next_year", "truncated"],
    ["refusal", "refusal"],
    ["model_context_window_exceeded", "context_overflow"],
  ])("a turn with a call that stops for %s is %s", async (reason, stop) => {
    expect(await mockConversation("anthropic", { calls: [{ name: "lookup" }], stop: reason }).send()).toMatchObject({
      stop,
    });
  });

  test("output that violates its schema is discarded but billed", async () => {
    const { send } = mockConversation("anthropic", {
      calls: [{ name: "lookup" }],
      stop: "schema_enforcement_failed",
      usage: { output: 9 },
    });
    expect(await send()).toMatchObject({ parts: [], usage: { output_tokens: 9 } });
  });

  test("a cut-off call still reports its input", async () => {
    const { send, events } = mockConversation("anthropic", {
      text: "Half.",
      cut: "text",
      usage: { fresh: 10, cacheWrite: 5 },
    });
    const usage = { input_tokens: 15, cache_read_tokens: 0, cache_write_tokens: 5, output_tokens: 0 };
    expect(await send()).toMatchObject({ kind: "failed", usage });
    expect(events[0]).toEqual({ type: "input", usage });
  });

  test("redacted and empty thinking is sent back unchanged and in order, and one-hour cache writes are counted separately", async () => {
    const content = [
      { type: "redacted_thinking", data: "opaque" },
      { type: "thinking", thinking: "", signature: "signed" },
      { type: "tool_use", id: "a", name: "lookup", input: {} },
    ];
    const usage = {
      input_tokens: 1,
      output_tokens: 1,
      cache_creation_input_tokens: 8,
      cache_creation: { ephemeral_1h_input_tokens: 3 },
    };
    const { send, bodyOf } = mockConversation("anthropic", {
      raw: JSON.stringify({ type: "message", content, stop_reason: "tool_use", usage }),
    });
    const outcome = await send();
    expect(outcome.usage).toMatchObject({ input_tokens: 9, cache_write_tokens: 8, long_cache_write_tokens: 3 });
    expect(bodyOf({ messages: afterTurn(outcome) }).messages[1].content).toEqual(content);
  });

  test("the test server refuses thinking that was altered, or whose prefix was", async () => {
    const { send, script } = mockConversation("anthropic", { thinking: "Hm.", calls: [{ name: "lookup" }] });
    const model = "claude-sonnet-5-6";
    const messages = afterTurn(await send({ model }));
    await send({ model, messages: messages.with(0, { role: "user", text: "Edited" }) });
    await send({ model, messages: messages.slice(0, 2).concat({ role: "user", text: "And?" }) });
    messages[1].parts[0].raw.signature += "x";
    expect(await send({ model, messages })).toMatchObject({ fault: "rejected" });
    expect(script.refusals.join("\n")).toMatch(/came before.*\nno result follows.*\n.*signature/);
  });
});

describe("Responses", () => {
  test("nothing is stored, item ids are sent back only with their reasoning, and the phase is always sent back", async () => {
    const { send, bodyOf } = mockConversation("openai-responses", {
      thinking: "Hm.",
      text: "Looking.",
      calls: [{ name: "lookup" }],
    });
    const { parts } = await send();
    const body = bodyOf({ messages: afterTurn({ parts }) });
    expect(body.store).toBe(false);
    expect(body.input.slice(1, 4).map(({ id }) => id.split("_")[0])).toEqual(["rs", "msg", "fc"]);
    const { input } = bodyOf({ messages: afterTurn({ parts: parts.slice(1) }) });
    expect(input.filter(({ id }) => id)).toEqual([]);
    expect([body.input[2].phase, input[1].phase]).toEqual(["commentary", "commentary"]);
  });

  test.each([
    ["transient", "server_error rate_limit_exceeded vector_store_timeout"],
    ["context_overflow", "context_length_exceeded"],
    ["account", "credit_balance_exhausted organization_usage_limit_exceeded project_spend_limit_exceeded"],
    ["rejected", "invalid_prompt data_residency_mismatch bio_policy misalignment_policy_violation"],
    ["rejected", "invalid_image image_too_large image_parse_error unsupported_image_media_type empty_image_file"],
  ])("a failed response is %s if its code is one of %s", async (fault, codes) => {
    for (const code of codes.split(" ")) {
      const response = { status: "failed", error: { code, message: "No" }, output: [] };
      const { send } = mockConversation("openai-responses", { raw: sse({ type: "response.failed", response }) });
      expect(await send(), code).toMatchObject({ kind: "failed", fault });
    }
  });

  test.each(["max_output_tokens", "max_messages", "steered", "reasoning_deadline_exceeded"])(
    "a response that is incomplete for %s is cut off",
    async (reason) => {
      const response = { status: "incomplete", incomplete_details: { reason }, output: [] };
      const { send } = mockConversation("openai-responses", { raw: sse({ type: "response.incomplete", response }) });
      expect(await send()).toMatchObject({ stop: "truncated" });
    },
  );

  test("a filtered or refused answer is a refusal", async () => {
    const response = {
      status: "completed",
      output: [{ type: "message", content: [{ type: "refusal", refusal: "No." }] }],
    };
    for (const reply of [
      { text: "So", stop: "content_filter" },
      { raw: sse({ type: "response.completed", response }) },
    ]) {
      expect(await mockConversation("openai-responses", reply).send()).toMatchObject({ stop: "refusal" });
    }
  });
});

describe("compatible servers", () => {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
  const callDelta = (fields, name, text) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: text } }] });
  const stream = (...chunks) => mockConversation("openai-chat", { raw: sse(...chunks, chunk({}, "stop"), "[DONE]") });
  const [A, B] = ['{"a":1}', '{"b":2}'];

  test.each([
    [
      "every index is 0",
      [callDelta({ index: 0, id: "a" }, "lookup", A), callDelta({ index: 0, id: "b" }, "lookup", B)],
    ],
    [
      "there is no index",
      [callDelta({ id: "a" }, "lookup", '{"a"'), callDelta({}, null, ":1}"), callDelta({ id: "b" }, "lookup", B)],
    ],
    ["there are no ids", [callDelta({ index: 0 }, "lookup", A), callDelta({ index: 1 }, "lookup", B)]],
    ["there is neither", [callDelta({}, "lookup", A), callDelta({}, "lookup", B)]],
    [
      "they share an id",
      [callDelta({ index: 0, id: "a" }, "lookup", A), callDelta({ index: 1, id: "a" }, "lookup", B)],
    ],
    [
      "arguments are objects",
      [callDelta({ index: 0 }, "lookup", { a: 1 }), callDelta({ index: 1 }, "lookup", { b: 2 })],
    ],
    [
      "their pieces interleave and repeat the name",
      [
        callDelta({ index: 0, id: "a" }, "lookup", '{"a"'),
        callDelta({ index: 1, id: "b" }, "lookup", B),
        callDelta({ index: 0, id: "a" }, "lookup", ":1}"),
      ],
    ],
  ])("two calls are kept separate, even with the finish reason stop, when %s", async (_, chunks) => {
    const outcome = await stream(...chunks).send();
    expect(outcome).toMatchObject({
      stop: "tool_calls",
      parts: [
        { name: "lookup", arguments: A },
        { name: "lookup", arguments: B },
      ],
    });
    expect(new Set(outcome.parts.map(({ id }) => id).filter(Boolean)).size).toBe(2);
  });

  test.each([
    [[{ reasoning: "H" }, { reasoning: "m" }], { reasoning: "Hm" }],
    [[{ reasoning_content: "Hm", reasoning: "Hm" }], { reasoning_content: "Hm" }],
    [[{ reasoning_content: "" }], { reasoning_content: "" }],
    [
      [{ text: "H" }, { text: "m" }, { signature: "s" }].map((more) => ({
        reasoning_details: [{ type: "reasoning.text", index: 0, ...more }],
      })),
      { reasoning_details: [{ type: "reasoning.text", index: 0, text: "Hm", signature: "s" }] },
    ],
  ])("reasoning is sent back in its original form (%#)", async (deltas, echoed) => {
    const extra_content = { google: { thought_signature: "signed" } };
    const { send, bodyOf } = stream(
      ...deltas.map((delta) => chunk(delta)),
      callDelta({ id: "a", extra_content }, "lookup", A),
    );
    expect(bodyOf({ messages: afterTurn(await send()) }).messages[2]).toEqual({
      role: "assistant",
      content: "",
      tool_calls: [{ id: "a", type: "function", function: { name: "lookup", arguments: A }, extra_content }],
      ...echoed,
    });
  });

  test.each([
    ["deepseek-reasoner", { reasoning_content: "" }],
    [
      "gemini-3-pro",
      { tool_calls: [{ extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } }] },
    ],
  ])("%s gets the placeholder metadata that it requires on a call made by another model", (model, metadata) => {
    const messages = afterTurn({ parts: [{ type: "tool_call", id: "a", name: "lookup", arguments: A }] });
    const { bodyOf } = stream();
    expect(bodyOf({ model, messages }).messages[2]).toMatchObject(metadata);
    expect(bodyOf({ messages }).messages[2]).not.toMatchObject(metadata);
  });

  test("the limit is sent as max_tokens, tool_choice is omitted by default, and content is never null or a list", () => {
    const messages = afterTurn({ parts: [{ type: "tool_call", id: "a", name: "lookup", arguments: A }] });
    const body = stream().bodyOf({ messages: [...messages, messages[0], messages[0]] });
    expect(Object.keys(body)).toEqual(["model", "max_tokens", "stream", "stream_options", "tools", "messages"]);
    expect(body.messages.map(({ content }) => typeof content)).toEqual(Array(5).fill("string"));
  });

  test.each([
    [402, "account"],
    [502, "transient"],
  ])("an error with the code %i, in the middle of a 200, counts as %s", async (code, fault) => {
    const failed = { ...chunk({}, "error"), error: { code, message: "From upstream" } };
    expect(await stream(chunk({ content: "Hal" }), failed).send()).toMatchObject({ fault, billable: true });
  });

  test("comments are skipped, and neither [DONE] nor the last blank line is needed", async () => {
    const raw = `: PROCESSING\n\n${sse(chunk({ content: "Hi" }), chunk({}, "stop")).trimEnd()}`;
    expect(await mockConversation("openai-chat", { raw }).send()).toMatchObject({
      parts: [{ text: "Hi" }],
      usage: null,
    });
  });

  test("a truncated stream fails even if it has [DONE] and a running token count", async () => {
    const raw = sse({ ...chunk({ content: "Hal" }), usage: { prompt_tokens: 5, completion_tokens: 1 } }, "[DONE]");
    expect(await mockConversation("openai-chat", { raw }).send()).toMatchObject({ kind: "failed", billable: true });
  });

  test("thinking that is counted only in the total is billed as output", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115, prompt_cache_hit_tokens: 4 };
    const raw = sse({ ...chunk({ content: "Hi" }, "stop"), usage }, "[DONE]");
    expect((await mockConversation("openai-chat", { raw }).send()).usage).toMatchObject({
      output_tokens: 105,
      cache_read_tokens: 4,
    });
  });

  test("an error wrapped in a list is read", async () => {
    const raw = JSON.stringify([{ error: { code: 400, message: "API key not valid." } }]);
    expect(await mockConversation("openai-chat", { raw }).send()).toMatchObject({ fault: "account" });
  });

  test.each(["data: ", "{"])("reading stops at an oversized line that starts with %j", async (start) => {
    const { send } = mockConversation("openai-chat", { raw: start + "x".repeat(9 * 2 ** 20) });
    expect(await send()).toMatchObject({ kind: "failed", message: expect.stringContaining("larger than 8 MiB") });
  });
});
