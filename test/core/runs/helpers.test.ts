import { expect, test } from "vitest";
import { gate, MODELS, never, sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { expensive, relaying } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();

const promptOf = ({ input }) => input.split("\n")[0];
const numbered = (length) => Array.from({ length }, (_, position) => String(position));

test("helpers call max_concurrent at a time, with no persona or tools, and answer in the order asked", async () => {
  const provider = gate();
  const last = gate();
  const agent = await holdfast.agent(
    { instructions: "You are the chief.", helper_model: MODELS["openai-chat"] },
    (call, index) => {
      if (index === 11) last.open();
      return {
        text: promptOf(call),
        hold: index === 0 ? Promise.all([provider.wait(), last.wait()]) : provider.wait(),
      };
    },
  );
  const run = await agent.helpers(numbered(12), { max_concurrent: 4, max_output_tokens: 100, wait_s: 0 });
  await provider.reached(4);
  const statuses = (await holdfast.read(run)).results.map(({ status }) => status);
  expect(statuses).toEqual([...Array(4).fill("running"), ...Array(8).fill("queued")]);
  expect((await agent.budget()).daily.held_usd).toBeGreaterThan(12 * 0.0005);

  provider.open();
  const { results, cost_usd } = await holdfast.ended(run);
  expect(results.map(({ output }) => output)).toEqual(numbered(12));
  expect(agent.calls[0]).toMatchObject({ protocol: "openai-chat", system: "", tools: [], limit: 100 });
  expect(cost_usd).toBe(agent.billUsd());
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: cost_usd, held_usd: 0 });
});

test("a batch that does not fit is skipped entirely, and as many prompts as it says would fit do", async () => {
  const agent = await holdfast.agent({ budget: { daily_usd: 0.02 } }, expensive);
  const { status, error } = await agent.helpers(numbered(1000));
  expect({ status, ...error.details }).toMatchObject({ status: "skipped", cap: "daily", would_fit: 3 });
  expect(error.message).toContain("3 of the 1000 would fit");
  expect(agent.calls).toEqual([]);

  expect((await agent.helpers(numbered(3))).warnings).toEqual([]);
  expect(agent.billUsd()).toSatisfy((bill) => bill > 0.015 && bill <= 0.02);
});

test("a batch with a limit below OpenAI's lowest is skipped too, if it does not fit", async () => {
  const agent = await holdfast.agent({ helper_model: MODELS["openai-responses"], budget: { daily_usd: 0.0001 } });
  expect(await agent.helpers(numbered(100), { max_output_tokens: 5, wait_s: 5 })).toMatchObject({ status: "skipped" });
});

test("a transient error is retried, and a refusal fails the batch, which keeps its other answers", async () => {
  const replies = { busy: sequence({ error: { status: 429 } }, "At last."), bad: () => ({ error: { status: 400 } }) };
  const agent = await holdfast.agent({}, (call) => {
    const tries = agent.calls.filter((other) => promptOf(other) === promptOf(call)).length;
    return replies[promptOf(call)](call, tries - 1);
  });
  expect(await agent.helpers(["busy", "bad"])).toMatchObject({
    status: "failed",
    error: { code: "provider_error", message: expect.stringContaining("1 of 2 did not succeed") },
    results: [{ output: "At last." }, { status: "failed", error: { code: "provider_error" }, cost_usd: 0 }],
  });
  expect((await agent.helpers(["bad"])).status).toBe("failed");
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
});

test("each helper is told its own sources, and its result says whether it cited them", async () => {
  const agent = await holdfast.agent({}, (call) => (promptOf(call) === "a" ? "Tin is up [ore-report]." : "No idea."));
  const { results } = await agent.helpers(["a", "b"], { sources_per_prompt: [["wiki/ore-report.md"], ["ledger.csv"]] });
  expect(results).toMatchObject([
    { sources: ["wiki/ore-report.md"], provenance_preserved: true },
    { sources: ["ledger.csv"], provenance_preserved: false },
  ]);
  expect(agent.calls.find((call) => promptOf(call) === "b").system).toMatch(/\.\n- ledger\.csv$/);
  await expect(agent.helpers(["a", "b"], { sources_per_prompt: [[]] })).rejects.toThrow("one list for each prompt");
});

test("cancel aborts the open helper calls, starts no more, and releases the other holds", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const run = await agent.helpers(numbered(6), { max_concurrent: 2, wait_s: 0 });
  await agent.called(2);
  const { results, cost_usd } = await holdfast.cancel(run);
  await Promise.all(agent.calls.map(({ ended }) => ended));

  expect(results.map((result) => [result.status, result.cost_usd > 0])).toEqual(
    numbered(6).map((at) => ["cancelled", at < 2]),
  );
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: cost_usd, held_usd: 0 });
  expect(agent.calls).toHaveLength(2);
});

test("ask_helpers gives the model the answers, and the run's own cap covers them", async () => {
  const agent = await holdfast.agent({ tools: ["ask_helpers"], max_output_tokens: 300, budget: { per_run_usd: 0.03 } });
  const ask = (count) => {
    const chief = relaying("ask_helpers", { prompts: numbered(count).map((prompt) => `${prompt}\n${agent.cue}`) });
    agent.reply((call) => (call.tools.length > 0 ? chief(call) : promptOf(call)));
    return agent.run();
  };
  const run = await ask(2);
  expect(JSON.parse(run.output)).toMatchObject([{ output: "0" }, { output: "1" }]);
  expect(run).toMatchObject({ cost_usd: agent.billUsd(), children: [{ trigger: "helper" }] });
  expect((await ask(6)).tool_calls[0].output).toMatch(/^budget_exceeded.*5 of the 6 would fit/);
});

test("when one helper fails, ask_helpers is an error that still has the other answers", async () => {
  const agent = await holdfast.agent({ tools: ["ask_helpers"] });
  const chief = relaying("ask_helpers", { prompts: ["good", "bad"].map((prompt) => `${prompt}\n${agent.cue}`) });
  const helper = (call) => (promptOf(call) === "bad" ? { error: { status: 400 } } : "A fine answer.");
  agent.reply((call) => (call.tools.length > 0 ? chief : helper)(call));
  const run = await agent.run();
  expect(run).toMatchObject({ tool_calls: [{ status: "error" }], children: [{ status: "failed" }] });
  expect(run.output).toMatch(/^provider_error: .*1 of 2.*A fine answer\./s);
});
