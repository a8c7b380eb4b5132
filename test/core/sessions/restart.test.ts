import { expect, test } from "vitest";
import { never, startHoldfast } from "../../support/holdfast.ts";
import { compactionsOf, expectExactRecord, isSummary, saidTo, steer } from "./talk.ts";

test("a kill during a summary loses neither the compaction nor a message, and the history is read back the same", async () => {
  const holdfast = await startHoldfast();
  const config = { model: "anthropic/claude-sonnet-5-6", context_window: 4000, max_output_tokens: 400, tools: [] };
  const agent = await holdfast.agent(config, (call) =>
    isSummary(call) ? { hold: never } : { thinking: "Hm.", text: "Noted." },
  );
  const input = (topic) => `${topic} ${agent.cue} ${"and so on ".repeat(500)} ${agent.cue}`;
  const runs = [await agent.run(input("Apples"), { session: "s" }), await agent.run(input("Beans"), { session: "s" })];
  runs.push(await agent.start(input("Cress"), { session: "s" }));
  expect(isSummary(await agent.called(3))).toBe(true);
  await steer(holdfast, runs[2], "In Dutch.");

  agent.reply((call) => (isSummary(call) ? "Fruit and greens." : "Genoteerd."));
  await holdfast.restart();
  expect(await holdfast.ended(runs[2])).toMatchObject({ output: "Genoteerd.", cost_estimated: true });
  // The transcript is too long for one call, so the second part continues from the first one's summary.
  expect(agent.calls.findLast(isSummary).input).toContain("EARLIER: Fruit and greens.");
  expect(await compactionsOf(holdfast, runs[2])).toHaveLength(1);
  expect(saidTo(agent.calls.at(-1))).toMatch(/Fruit and greens\..*Cress.*In Dutch\./s);
  await expectExactRecord(
    holdfast,
    runs,
    agent.calls.filter((call) => !isSummary(call)),
  );
});
