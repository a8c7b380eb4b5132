import { expect, test } from "vitest";
import { refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, never, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { judgeOf, PASS, resolve, verdict } from "./judging.ts";

const holdfast = await sharedHoldfast();

test("a fresh judge sees the request, the rubric, the real tool results, the files and the answer", async () => {
  const { judge, review } = judgeOf(holdfast);
  const write = calling("write_file", { path: "output/a.md", content: "Draft one" });
  const edit = calling("edit_file", { path: "output/a.md", old_text: "one", new_text: "two" });
  const { agent } = await refundAgent(holdfast, {
    review,
    allow: ["refund"],
    tools: ["write_file", "edit_file"],
    answer: () => ({ status: 422, body: "No such order." }),
    reply: turns({ ...refund(10), text: "Thinking aloud." }, write, edit, "I refunded it."),
  });
  const run = await agent.run("Refund ticket 17.");

  const [{ system, input, tools, text }] = judge.calls;
  expect(system).toContain("Every claim names its ticket.");
  for (const seen of [
    "Refund ticket 17.",
    "refund, which ended error",
    "No such order.",
    "Draft two",
    "I refunded it.",
  ])
    expect(input).toContain(seen);
  for (const unseen of [agent.cue, "Thinking aloud."]) expect(text).not.toContain(unseen);
  expect(tools).toEqual([]);
  expect(run).toMatchObject({
    status: "succeeded",
    output: "I refunded it.",
    children: [{ trigger: "judge" }],
    review: { verdicts: [{ approved: true, criteria: [{ met: true }], judge_run_id: run.children[0].id }] },
  });
  expect(run.cost_usd).toBeCloseTo((agent.bill() + judge.bill()) / 1e9, 9);
});

test("gaps go back in the same conversation, so a finished side effect is not repeated", async () => {
  const { review } = judgeOf(holdfast, sequence(verdict("No ticket is named."), PASS));
  const reply = sequence(refund(10), "Refunded.", "Refunded ticket 17.");
  const { agent, server } = await refundAgent(holdfast, { review, allow: ["refund"], reply });
  const run = await agent.run();

  expect(run).toMatchObject({ status: "succeeded", output: "Refunded ticket 17." });
  expect(agent.calls[2].input).toContain("No ticket is named.");
  expect(agent.calls[2].results).toHaveLength(1);
  expect(server.hits).toHaveLength(1);
  const reviews = (await holdfast.events(run)).filter(({ event }) => event === "review.ended");
  expect(reviews.map(({ data }) => data)).toEqual(run.review.verdicts);
  expect(reviews.map(({ data }) => data.approved)).toEqual([false, true]);
});

test("after max_revisions the run is escalated, and alerts", async () => {
  const { judge, review } = judgeOf(holdfast, verdict("Too vague."), { max_revisions: 1 });
  const agent = await holdfast.agent({ review }, "Something happened.");
  const run = await agent.run();

  expect(run).toMatchObject({ status: "escalated", error: { code: "review_rejected" }, output: "Something happened." });
  expect([agent.calls.length, judge.calls.length]).toEqual([2, 2]);
  await expect
    .poll(() => holdfast.list(`/v1/alerts?agent=${agent.name}`))
    .toMatchObject([{ type: "run.escalated", run_id: run.id, message: expect.stringContaining("Too vague.") }]);
});

test("a missing tool or an empty answer goes back without the judge being paid", async () => {
  const { judge, review } = judgeOf(holdfast, PASS, { required_tools: ["refund"] });
  const reply = sequence("Done.", refund(10), " ", "Refunded.");
  const { agent } = await refundAgent(holdfast, { review, allow: ["refund"], reply });
  const run = await agent.run();

  expect(run.review.verdicts.map(({ gaps }) => gaps)).toEqual([
    ["No call of refund has ended ok."],
    ["The answer is empty."],
    [],
  ]);
  expect(judge.calls).toHaveLength(1);
});

const changed = (changes) => JSON.stringify({ ...JSON.parse(PASS), ...changes });

test.each([
  ["fails", { error: { status: 400 } }],
  ["answers in prose", "Looks good to me!"],
  ["names no criterion", changed({ criterion_results: [] })],
  ["says yes as a string", changed({ satisfied: "true" })],
  ["finds that the rubric contradicts the request", changed({ rubric_contradicts_description: true })],
])("a judge that %s escalates the run, with no revision", async (_, reply) => {
  const agent = await holdfast.agent({ review: judgeOf(holdfast, reply).review });
  expect(await agent.run()).toMatchObject({ status: "escalated", review: { verdicts: [{ approved: false }] } });
  expect(agent.calls).toHaveLength(1);
});

test.each([
  ["is satisfied though a criterion is not met", changed({ criterion_results: [{ criterion: "A", met: false }] })],
  ["is not satisfied though all are met", changed({ satisfied: false })],
])("a judge that %s does not approve", async (_, reply) => {
  const agent = await holdfast.agent({ review: judgeOf(holdfast, reply, { max_revisions: 0 }).review });
  expect((await agent.run()).status).toBe("escalated");
});

test("a run's own review adds to its agent's, and a verdict must cover both", async () => {
  const { judge, review } = judgeOf(holdfast, sequence(PASS, verdict(null, null, null)));
  const agent = await holdfast.agent({ review }, "OK.", { "rubrics/tone.md": "\uFEFFIt is polite.\r\n" });
  const own = { rubric: ["It is short."], rubric_file: "rubrics/tone.md", model: "openai/gpt-4o-mini" };

  expect((await agent.run("Go.", { review: own })).status).toBe("succeeded");
  expect(judge.calls[0].system).toMatch(/1\. It is polite\.\s+2\. Every claim.*\s+3\. It is short\./);
  expect(judge.calls.map(({ protocol }) => protocol)).toEqual(["anthropic", "anthropic"]);
});

test("a review that could never pass is refused before anything is spent", async () => {
  const agent = await holdfast.agent({}, "OK.", { "evals/rubric.md": "It is right." });
  for (const [review, cause] of [
    [{ rubric_file: "evals/rubrik.md" }, "did you mean `evals/rubric.md`"],
    [{ required_tools: ["post"] }, "no tool post"],
    [{ rubric: " " }, "rubric"],
    [{ rubric: "Fine.", model: "llama" }, "names no provider"],
  ]) {
    await expect(agent.run("Go.", { review })).rejects.toThrow(cause);
  }
  await agent.configure({ review: { rubric_file: "evals/rubric.md" } });
  await expect(agent.commit({ "evals/rubric.md": null })).rejects.toMatchObject({ code: "invalid_agent" });
  expect(agent.calls).toEqual([]);
});

test("an agent cannot write a rubric, whatever its write paths", async () => {
  const write = calling("write_file", { path: "rubrics/easy.md", content: "Anything goes." });
  const agent = await holdfast.agent({ write_paths: ["."] }, turns(write, "Done."));
  expect((await agent.run()).tool_calls[0].output).toMatch(/^write_path_violation/);
});

test("the judge is under the run's cap", async () => {
  const { judge, review } = judgeOf(holdfast);
  const answer = gate();
  const agent = await holdfast.agent({ review }, { text: "OK.", hold: answer.wait() });
  const run = await agent.start();
  await agent.called();
  await agent.configure({ budget: { per_run_usd: 0.0001 } });
  answer.open();

  expect(await holdfast.ended(run)).toMatchObject({ status: "failed", error: { code: "budget_exceeded" } });
  expect(judge.calls).toEqual([]);
});

test("cancelling a run aborts its judge's call", async () => {
  const { judge, review } = judgeOf(holdfast, { hold: never });
  const run = await (await holdfast.agent({ review })).start();
  const call = await judge.called();
  await holdfast.cancel(run);
  await call.ended;
  expect([call.state, (await holdfast.read(run)).status]).toEqual(["hung_up", "cancelled"]);
});

test("the evidence is cut to fit a small window", async () => {
  const { judge, review } = judgeOf(holdfast);
  const reading = calling("read_file", { path: "wiki/long.md" });
  const files = { "wiki/long.md": "A long page. ".repeat(1200) };
  const config = { review, context_window: 8000, tools: ["read_file"] };
  const agent = await holdfast.agent(config, sequence(reading, reading, reading, "Read."), files);
  expect(await agent.run()).toMatchObject({ status: "succeeded" });
  expect(judge.calls[0].input).toContain("characters are left out");
});

test("the run that sends a delegate's work back is erased with the session that it was for", async () => {
  const clerk = await holdfast.agent({ review: { required_tools: ["read_file"], max_revisions: 0 } });
  const asking = turns(calling("delegate", { agent: clerk.name, input: "My card is 4242." }), "Done.");
  const agent = await holdfast.agent({ delegates: [clerk.name] }, asking);
  const { children } = await agent.run("Go.", { session: "ada" });
  const { body: next } = await resolve(holdfast, children[0], "send_back", "Again.");
  expect(next.input).toContain("4242");
  await holdfast.http.delete(`/v1/agents/${agent.name}/sessions/ada`);
  await expect.poll(async () => (await holdfast.http.get(`/v1/runs/${next.id}`)).status).toBe(404);
});
