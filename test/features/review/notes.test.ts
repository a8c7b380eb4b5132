import { expect, test } from "vitest";
import { gate, never, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { judgeOf, PASS, resolve, verdict } from "./judging.ts";

const holdfast = await sharedHoldfast();

const NOTE = "memory/user_drink.md";
const capture = (body = "Prefers tea.") =>
  calling("atomic_capture", {
    type: "user",
    name: "Drink",
    description: "What they drink",
    confidence: "high",
    sources: ["chat"],
    body,
  });
const REJECT = verdict("Too vague.");

async function learner(judgeReply, config = {}, reply = turns(capture(), "Noted.")) {
  const { judge, review } = judgeOf(holdfast, judgeReply, { max_revisions: 0 });
  const agent = await holdfast.agent({ review, ...config }, reply);
  const proposals = async () => (await holdfast.list(`/v1/agents/${agent.name}/proposals`)).map(({ status }) => status);
  return { agent, judge, proposals };
}

test("only the run and its judge see a note until it has passed", async () => {
  const judging = gate();
  const reply = turns(capture(), calling("read_file", { path: NOTE }), "Noted.");
  const { agent, judge } = await learner({ text: PASS, hold: judging.wait() }, {}, reply);
  const run = await agent.start();

  expect((await judge.called()).input).toMatch(/<file-\w+ about="memory\/user_drink.md">[^<]*Prefers tea/);
  expect(agent.calls[2].results[1]).toContain("Prefers tea.");
  expect(await agent.file(NOTE)).toBeNull();
  judging.open();
  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", captures: [NOTE] });
  expect(await agent.file(NOTE)).toContain("Prefers tea.");
  expect(await agent.file("memory/INDEX.md")).toContain("user_drink.md");
});

test("an escalated run keeps no notes unless a person accepts it", async () => {
  const { agent, proposals } = await learner(REJECT);
  const run = await agent.run();
  expect([run.status, run.captures, await agent.file(NOTE)]).toEqual(["escalated", [], null]);

  await resolve(holdfast, run, "accept");
  expect(await agent.file(NOTE)).toContain("Prefers tea.");
  expect(await proposals()).toEqual(["applied"]);
});

test("the notes of a run that is sent back are kept when the new run passes", async () => {
  const { agent, proposals } = await learner(sequence(REJECT, PASS), {}, sequence(capture(), "Noted."));
  await resolve(holdfast, await agent.run(), "send_back", "Say more.");
  expect(await agent.file(NOTE)).toContain("Prefers tea.");
  expect(await proposals()).toEqual(["applied", "discarded"]);
});

test("a cancelled run's notes are discarded, and its sub-agent's with them", async () => {
  const subagents = { scribe: { description: "Takes notes", tools: ["atomic_capture"], instructions: "" } };
  const scribe = judgeOf(holdfast, turns(capture(), "Noted.")).judge;
  subagents.scribe.instructions = scribe.cue;
  const reply = turns(calling("scribe", { input: "Note it." }), "Done.");
  const { agent, judge, proposals } = await learner({ hold: never }, { subagents }, reply);
  const run = await agent.start();

  expect((await judge.called()).input).toContain("atomic_capture, which ended ok");
  await holdfast.cancel(run);
  expect([await agent.file(NOTE), await proposals()]).toEqual([null, ["discarded"]]);
});

test("a note that someone else has written meanwhile is not overwritten", async () => {
  const judging = gate();
  const { agent, judge, proposals } = await learner({ text: PASS, hold: judging.wait() });
  const run = await agent.start();
  await judge.called();
  await agent.commit({ [NOTE]: "Prefers coffee." });
  judging.open();

  expect(await holdfast.ended(run)).toMatchObject({
    status: "succeeded",
    warnings: [expect.stringContaining("proposal")],
  });
  expect([await agent.file(NOTE), await proposals()]).toEqual(["Prefers coffee.", ["pending"]]);
});

test("under per_session an approved note is its session's alone", async () => {
  const { agent } = await learner(PASS, { memory: "per_session" }, sequence(capture(), "Noted."));
  await agent.run("I like tea.", { session: "ann" });
  await agent.run("Hello.", { session: "ann" });
  await agent.run("Hello.", { session: "bob" });

  expect(agent.calls.slice(2).map(({ system }) => system.includes("user_drink.md"))).toEqual([true, false]);
  expect(await agent.file(NOTE)).toBeNull();
});
