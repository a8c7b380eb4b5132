import { expect, test } from "vitest";
import { MODELS, sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { expectExactRecord, saidTo } from "./talk.ts";

const holdfast = await sharedHoldfast();
const session = "s";
const cutOff = (text) => ({ text, stop: "max_tokens" });
const failing = (code) => ({ status: "failed", error: { code } });

test("transient errors are retried as stored waits, each try under its own hold, and what was streamed is discarded", async () => {
  const limited = { error: { status: 429, headers: { "retry-after-ms": "1100" } } };
  await Promise.all(
    [limited, { error: { status: 529 } }, { text: "Half of it", drop: "text" }].map(async (fault) => {
      const agent = await holdfast.agent({}, sequence(fault, "Done."));
      const events = await holdfast.events(await agent.start());
      const dataOf = (name) => events.filter(({ event }) => event === name).map(({ data }) => data);

      const [[discarded], [wait], [run]] = ["model.discarded", "run.waiting", "run.ended"].map(dataOf);
      expect(run).toMatchObject({ output: "Done.", cost_estimated: "drop" in fault });
      expect(new Set(dataOf("model.started").map(({ call_id }) => call_id)).size).toBe(2);
      expect(wait.reason).toBe("retry");
      expect(Date.parse(wait.until) - Date.parse(discarded.at)).toBeGreaterThan(fault === limited ? 1000 : 400);
      expect((await agent.budget()).daily.held_usd).toBe(0);
    }),
  );
});

test.each([
  { status: 401, code: "invalid_api_key" },
  { status: 429, type: "insufficient_quota" },
])("a $status that needs a person is not retried, and says what to do", async (error) => {
  const agent = await holdfast.agent({ model: MODELS["openai-responses"] }, { error });
  expect((await agent.run()).error).toEqual({
    code: "provider_error",
    message: expect.stringContaining("Check the API key"),
  });
  expect(agent.calls).toHaveLength(1);
});

test("the fallback model takes over in mid-run from one that is down for long, across protocols", async () => {
  const down = { error: { status: 503, headers: { "retry-after": "3600" } } };
  const agent = await holdfast.agent(
    { fallback_model: MODELS["openai-responses"] },
    sequence({ thinking: "Hm.", ...calling("read_file", { path: "agent.yaml" }) }, down, "Done."),
  );
  expect(await agent.run()).toMatchObject({ output: "Done.", model: MODELS["openai-responses"] });
  expect(agent.calls[2].results).toHaveLength(1);
});

test("a cut-off answer is asked for again at the agent's ceiling, then continued, and comes back whole", async () => {
  const agent = await holdfast.agent(
    { max_output_tokens: 100, max_output_tokens_ceiling: 300 },
    sequence(cutOff("On"), cutOff("One, t"), cutOff("wo, th"), "ree."),
  );
  const run = await agent.run();
  expect(run).toMatchObject({ status: "succeeded", output: "One, two, three.", cost_usd: agent.billUsd() });
  expect(agent.calls.map(({ limit }) => limit)).toEqual([100, 300, 300, 300]);
  await expectExactRecord(holdfast, [run], agent.calls);
});

test("a ceiling that is no higher than the limit is refused", async () => {
  await expect(holdfast.agent({ max_output_tokens_ceiling: 1000 })).rejects.toThrow(/must be above/);
});

test("the tool calls of a cut-off turn never run", async () => {
  const write = calling("write_file", { path: "output/a.md", content: "half" });
  const agent = await holdfast.agent({}, sequence({ ...write, stop: "max_tokens" }, "Done."));
  expect(await agent.run()).toMatchObject({ output: "Done.", tool_calls: [] });
  expect(await agent.file("output/a.md")).toBeNull();
  expect(agent.calls[1].input).toContain("none of its tool calls ran");
});

test.each([
  { code: "output_truncated", calls: 4, reply: cutOff("And") },
  { code: "empty_response", calls: 3, reply: { thinking: "Hm." } },
  { code: "invalid_tool_input", calls: 4, reply: { calls: [{ name: "read_file", arguments: '{"path": ' }] } },
  { code: "repeated_failure", calls: 5, reply: calling("read_file", { path: "missing.md" }) },
  { code: "model_refused", calls: 1, reply: { text: "No.", stop: "refusal" } },
])("$code ends a run after $calls calls, and its session continues", async ({ code, calls, reply }) => {
  const agent = await holdfast.agent({}, reply);
  expect(await agent.run("Go.", { session })).toMatchObject(failing(code));
  expect(agent.calls).toHaveLength(calls);

  agent.reply("Fine.");
  expect(await agent.run("Well?", { session })).toMatchObject({ output: "Fine." });
  expect(agent.script.refusals).toEqual([]);
});

test("a model that was silent or repeated itself is told so, and may recover", async () => {
  const missing = calling("read_file", { path: "missing.md" });
  const agent = await holdfast.agent({}, sequence("", missing, missing, missing, "It is not there."));
  expect((await agent.run()).output).toBe("It is not there.");
  expect([agent.calls[1].input, agent.calls[4].input]).toEqual([
    expect.stringContaining("empty"),
    expect.stringContaining("3 times"),
  ]);
});

test("a refusal goes to the fallback model", async () => {
  const agent = await holdfast.agent(
    { fallback_model: MODELS["openai-chat"] },
    sequence({ stop: "refusal" }, "Gladly."),
  );
  expect(await agent.run()).toMatchObject({ output: "Gladly.", cost_usd: agent.billUsd() });
});

test("a tool's result that the provider rejects does not poison the session", async () => {
  const reply = (call) => {
    if (saidTo(call).includes("venom")) return { error: { status: 400, message: "content policy" } };
    return call.results.length > 0 ? "Fine." : calling("read_file", { path: "wiki/a.md" });
  };
  const agent = await holdfast.agent({}, reply, { "wiki/a.md": "Some words, with venom in the middle of them." });
  expect(await agent.run("Read.", { session })).toMatchObject(failing("provider_error"));
  expect(await agent.run("Well?", { session })).toMatchObject({ output: "Fine." });
});
