import { describe, expect, test } from "vitest";
import { isKnownToThink } from "../../src/models/quirks.ts";
import { MODELS, sequence, sharedHoldfast } from "../support/holdfast.ts";
import { sse } from "./harness.ts";

const holdfast = await sharedHoldfast();
const THINKER = "claude-sonnet-5-6";
const limitsOf = (agent) => agent.calls.map(({ limit }) => limit);

/** Thinks for this many tokens before its first word. */
const thinkingFor = (tokens) => ({ thinking: "hmm ".repeat(tokens), text: "Done." });

test.for([
  ["claude-fable-5-2", true],
  ["anthropic/claude-opus-5.6", true],
  ["gpt-6.2-sol", true],
  ["openai/gpt-oss-120b", true],
  ["gemini-2.5-flash", true],
  ["deepseek-reasoner", true],
  ["qwen3:8b", true],
  ["accounts/fireworks/models/kimi-k2p5", true],
  ["claude-haiku-4-5", false],
  ["claude-sonnet-4-6", false],
  ["gpt-4o-mini", false],
])("%s is known to think: %s", ([model, expected]) => {
  expect(isKnownToThink(model)).toBe(expected);
  expect(isKnownToThink(model, { effort: "high" })).toBe(true);
});

describe("under the default output limit", () => {
  test("a model that is known to think gets room for it, in runs, helpers and judges", async () => {
    const agent = await holdfast.agent({ model: THINKER }, thinkingFor(5000));
    expect(await agent.run()).toMatchObject({ status: "succeeded", output: "Done." });
    expect(await agent.helpers(["One"])).toMatchObject({ status: "succeeded" });
    await agent.run("Go.", { review: { rubric: `It is done. ${agent.cue}` } });
    expect(limitsOf(agent).slice(0, 4)).toEqual([20_000, 17_024, 20_000, 20_000]);
  });

  test("any other model gets it once thinking has used a limit up, and in the session's later runs", async () => {
    const agent = await holdfast.agent({}, thinkingFor(5000));
    for (const _ of [1, 2]) expect(await agent.run("Go.", { session: "s" })).toMatchObject({ output: "Done." });
    expect(await agent.helpers(["One"])).toMatchObject({ results: [{ output: "Done." }] });
    expect(limitsOf(agent)).toEqual([4000, 32_000, 20_000, 1024, 32_000]);
    expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
  });

  test.for([
    ["max_tokens must be less than or equal to 8192", [20_000, 8192, 17_024, 8192]],
    ["Invalid max_tokens value", [20_000, 4000, 17_024, 1024]],
  ])("a host that refuses that room with %j is asked for less", async ([message, limits]) => {
    const reply = ({ limit }) => (limit > 8192 ? { error: { status: 400, message } } : "Done.");
    const agent = await holdfast.agent({ model: THINKER }, reply);
    expect([await agent.run(), await agent.helpers(["One"])]).toMatchObject([
      { status: "succeeded" },
      { status: "succeeded" },
    ]);
    expect(limitsOf(agent)).toEqual(limits);
  });

  test("a batch of helpers takes less room for thinking before it lets a cap skip it", async () => {
    const agent = await holdfast.agent({ model: THINKER, budget: { per_run_usd: 0.3 } }, "Done.");
    expect(await agent.helpers(["a", "b", "c", "d"])).toMatchObject({ status: "succeeded" });
    expect(limitsOf(agent)).toEqual([5024, 5024, 5024, 5024]);
  });
});

test("a limit that the owner has set is never exceeded", async () => {
  const agent = await holdfast.agent({ model: THINKER, max_output_tokens: 500, max_steps: 1 }, thinkingFor(5000));
  expect(await agent.run()).toMatchObject({ status: "failed", error: { code: "output_truncated" } });
  expect(await agent.helpers(["One"], { max_output_tokens: 300 })).toMatchObject({ status: "failed" });
  expect(limitsOf(agent)).toEqual([500, 300]);
});

test("clients are told to discard streamed text that turns out to be thinking", async () => {
  const model = "compatible/leaves-thinking-in";
  await holdfast.settings({ prices: { [model]: { input: 1, output: 1, context_window: 200_000 } } });
  const textChunk = (content) => ({ choices: [{ delta: { content } }] });
  const end = { choices: [{ finish_reason: "stop" }], usage: { prompt_tokens: 9, completion_tokens: 9 } };
  const raw = sse(textChunk("Be polite."), textChunk("</think>"), textChunk("Hello."), end, "[DONE]");
  const events = await holdfast.events(await (await holdfast.agent({ model }, { raw })).start());
  expect(events.slice(2)).toMatchObject([
    { event: "text.delta", data: { text: "Be polite." } },
    { event: "model.discarded", data: { continues: true, cost_usd: 0 } },
    { event: "thinking.delta", data: { text: "Be polite." } },
    { event: "text.delta", data: { text: "Hello." } },
    { event: "model.ended" },
    { event: "run.ended", data: { output: "Hello." } },
  ]);
});

test("a model whose call the provider could not parse is told so, and asked again", async () => {
  const parseFailure = { error: { status: 400, code: "tool_use_failed", message: "Bad call" } };
  const agent = await holdfast.agent({ model: MODELS["openai-chat"] }, sequence(parseFailure, "Done."));
  expect(await agent.run()).toMatchObject({ status: "succeeded", output: "Done." });
  expect(agent.calls[1].input).toContain("could not be parsed");
});
