import { expect, test } from "vitest";
import { sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { compactionsOf, expectExactRecord, isSummary, saidTo, sessionPath } from "./talk.ts";

const holdfast = await sharedHoldfast();
const session = "s";
const NARROW = { context_window: 4000, max_output_tokens: 400, tools: ["read_file"] };
const TOO_LONG = { error: { status: 400, message: "prompt is too long: 9000 tokens > 8000 maximum" } };
const reads = (count) => ({
  calls: Array.from({ length: count }, () => ({ name: "read_file", input: { path: "wiki/a.md" } })),
});
const turnsOf = (agent) => agent.calls.filter((call) => !isSummary(call));

/** Each input is a fifth of the window. The tag in it routes a summary's request to the same script. */
async function chatter(agent, topics) {
  const runs = [];
  for (const topic of topics)
    runs.push(await agent.run(`${topic} ${agent.cue} ${"and so on ".repeat(310)}`, { session }));
  return runs;
}

test("old turns are summarised at the session's cost, and stay readable, searchable and on record", async () => {
  const agent = await holdfast.agent(NARROW, (call) =>
    isSummary(call) ? "They like apples." : { thinking: "Hm.", text: "Noted." },
  );
  await agent.configure({ model: "anthropic/claude-sonnet-5-6" });
  const runs = await chatter(agent, ["Apples", "Beans", "Cress", "Dill", "Eggs", "Figs"]);

  expect(runs.map(({ status }) => status)).toEqual(Array(6).fill("succeeded"));
  const events = (await Promise.all(runs.map((run) => compactionsOf(holdfast, run)))).flat();
  expect(events).toMatchObject([{ method: "summarised", emergency: false }]);
  expect(events[0].tokens_after).toBeLessThan(events[0].tokens_before / 2);
  expect(agent.calls.find(isSummary).input).toContain("Apples");
  expect(saidTo(agent.calls.at(-1))).toMatch(/They like apples\..*Eggs.*Figs/s);
  expect(saidTo(agent.calls.at(-1))).not.toContain("Apples");
  expect(agent.script.refusals).toEqual([]);

  const { body } = await holdfast.http.get(sessionPath(agent, session));
  expect(body).toMatchObject({ cost_usd: agent.billUsd(), run_count: 6 });
  expect(body.runs.at(-1).input).toContain("Apples");
  expect(await holdfast.list(`/v1/agents/${agent.name}/search?in=sessions&q=apples`)).toMatchObject([
    { run_id: runs[0].id },
  ]);

  await holdfast.http.post(sessionPath(agent, session, "/fork"), { name: "side" });
  runs.push(await agent.run("Grapes", { session: "side" }));
  expect(saidTo(agent.calls.at(-1))).toMatch(/They like apples\..*Figs.*Grapes/s);
  await expectExactRecord(holdfast, runs, turnsOf(agent));
});

test("old results are cleared, with no paid call, before anything is summarised", async () => {
  const agent = await holdfast.agent(NARROW, sequence(...Array(6).fill(reads(1)), "Done."), {
    "wiki/a.md": "row ".repeat(600),
  });
  const run = await agent.run("Read it all.");

  expect(await compactionsOf(holdfast, run)).toMatchObject([{ method: "cleared" }]);
  expect(agent.calls).toHaveLength(7);
  expect(agent.calls.at(-1).results[0]).toBe("[… left out to save room …]");
  expect(agent.calls.at(-1).results.at(-1)).toHaveLength(2400);
  expect(run.tool_calls[0].output).toHaveLength(2400);
});

test("one turn's results are shortened when they alone would fill the window", async () => {
  const agent = await holdfast.agent(NARROW, sequence(reads(3), "Done."), {
    "wiki/a.md": `start ${"語".repeat(15_000)} end`,
  });
  const run = await agent.run();

  expect(await compactionsOf(holdfast, run)).toMatchObject([{ method: "bounded" }]);
  expect(agent.calls[1].results).toEqual(Array(3).fill(expect.stringMatching(/^start .*left out.* end$/)));
  expect(agent.calls[1].inputTokens).toBeLessThan(2500);
});

test("hundreds of calls in two turns are bounded by tokens, and the request is kept", async () => {
  const agent = await holdfast.agent(
    { ...NARROW, max_output_tokens: 2000 },
    (call, index) => (isSummary(call) ? "It was read 200 times." : index === 0 ? reads(200) : "Done."),
    { "wiki/a.md": "row" },
  );
  const run = await agent.run(`Count the rows. ${agent.cue}`);

  expect(run).toMatchObject({ status: "succeeded", output: "Done." });
  expect(agent.calls.at(-1).inputTokens).toBeLessThan(1000);
  expect(saidTo(agent.calls.at(-1))).toMatch(/read 200 times.*Count the rows/s);
});

test("when no summary can be had, turns are dropped only once the request cannot be sent otherwise", async () => {
  const agent = await holdfast.agent(NARROW, (call) => (isSummary(call) ? { error: { status: 400 } } : "Noted."));
  const runs = await chatter(agent, ["Apples", "Beans", "Cress", "Dill", "Eggs"]);

  expect(runs[3]).toMatchObject({ status: "succeeded", warnings: [expect.stringMatching(/not be summarised\./)] });
  expect(saidTo(turnsOf(agent)[3])).toContain("Apples");
  expect(runs[4]).toMatchObject({ status: "succeeded", warnings: [expect.stringMatching(/were dropped/)] });
  expect(await compactionsOf(holdfast, runs[4])).toMatchObject([{ method: "dropped" }]);
});

test("a provider's too-long refusal triggers one emergency compaction, and a second ends the run but not the session", async () => {
  const agent = await holdfast.agent();
  await chatter(agent, ["Apples", "Beans"]);
  agent.reply((call) => (isSummary(call) ? "Fruit." : TOO_LONG));
  const failed = await agent.run("Cress", { session });
  expect(failed.error.code).toBe("context_overflow");
  expect(turnsOf(agent)).toHaveLength(4);

  agent.reply((call) => (isSummary(call) ? "Fruit." : saidTo(call).includes("Apples") ? TOO_LONG : "Noted."));
  const run = await agent.run("Dill", { session });
  expect(run.status).toBe("succeeded");
  expect(await compactionsOf(holdfast, run)).toMatchObject([{ emergency: true }]);
  await expectExactRecord(holdfast, [failed, run], turnsOf(agent).slice(2));
});

test("an input that cannot fit fails at once, costs nothing, and leaves the session as it was", async () => {
  const agent = await holdfast.agent(NARROW);
  await agent.run("Apples", { session });
  expect(await agent.run("long ".repeat(5000), { session })).toMatchObject({
    status: "failed",
    cost_usd: 0,
    error: { code: "context_overflow", message: expect.stringContaining("4000") },
  });
  await agent.run("Beans", { session });
  expect(agent.calls.map(({ messages }) => messages.length)).toEqual([1, 3]);
});

test("dense text is compacted by the provider's count, before the provider has to refuse it", async () => {
  const agent = await holdfast.agent({ ...NARROW, context_window: 14_000 });
  agent.script.bytesPerToken = 1;
  await chatter(agent, ["Apples", "Beans", "Cress", "Dill", "Eggs"]);
  expect(Math.max(...agent.calls.map(({ inputTokens }) => inputTokens))).toBeLessThan(14_000);
});
