import { expect, test } from "vitest";
import { refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { sequence, sharedHoldfast } from "../../support/holdfast.ts";
import { judgeOf, PASS, resolve, verdict } from "./judging.ts";

const holdfast = await sharedHoldfast();

async function escalated(config = {}) {
  const { review } = judgeOf(holdfast, verdict("Too vague."), { max_revisions: 0 });
  const agent = await holdfast.agent({ review, ...config }, "Something happened.");
  return { agent, run: await agent.run() };
}

test("of two decisions at once one wins, and the runs name each other", async () => {
  const { agent, run } = await escalated();
  const alerts = () => holdfast.list(`/v1/alerts?agent=${agent.name}`);
  await expect.poll(alerts).toMatchObject([{ acknowledged_at: null }]);
  const replies = await Promise.all([1, 2].map(() => resolve(holdfast, run, "accept", "Good enough.")));
  const [{ body: next }, second] = replies.toSorted((a, b) => a.status - b.status);

  expect(next).toMatchObject({ status: "succeeded", output: run.output, follows_run_id: run.id, cost_usd: 0 });
  expect(second).toMatchObject({ status: 409, body: { error: { code: "already_decided" } } });
  expect(await holdfast.read(run)).toMatchObject({
    status: "escalated",
    review: { resolution: { decision: "accept", by: "admin", comment: "Good enough.", run_id: next.id } },
  });
  expect(agent.calls).toHaveLength(1);
  expect(await alerts()).toMatchObject([{ acknowledged_at: expect.any(String) }]);
});

test("a schedule's answer is delivered only once it is accepted", async () => {
  const chat = await holdfast.receiver();
  const schedules = { daily: { cron: "0 0 1 1 *", deliver: { url: chat.url, format: "text" } } };
  const { agent } = await escalated({ schedules });
  const { body: run } = await holdfast.http.post(`/v1/agents/${agent.name}/schedules/daily/run`, { wait_s: 30 });
  expect([run.status, chat.hits]).toEqual(["escalated", []]);

  await resolve(holdfast, run, "accept");
  await expect.poll(() => JSON.stringify(chat.hits)).toContain("Something happened.");
});

test("a run that is sent back knows what was done, which still counts, and is reviewed again", async () => {
  const rules = { max_revisions: 0, required_tools: ["refund"] };
  const { judge, review } = judgeOf(holdfast, sequence(verdict("No ticket is named."), PASS), rules);
  const reply = sequence(refund(10), "Refunded.", refund(10), "Refunded ticket 17.");
  const { agent, server } = await refundAgent(holdfast, { review, allow: ["refund"], tool: { max_calls: 1 }, reply });
  const run = await agent.run("Refund the teapot.");
  const { body: next } = await resolve(holdfast, run, "send_back", "It was ticket 17.");

  expect(next).toMatchObject({ status: "succeeded", trigger: "review", follows_run_id: run.id });
  for (const received of ["It was ticket 17.", "Refund the teapot.", "refund, which ended ok", "No ticket is named."])
    expect(agent.calls[2].input).toContain(received);
  expect(judge.calls[1].input).toContain("Refund the teapot.");
  expect(server.hits).toHaveLength(1);
});

test("deciding takes an escalated run, a comment to send back with, and the approve scope for that agent", async () => {
  const { agent, run } = await escalated();
  const [runner, stranger, approver] = await Promise.all([
    holdfast.token(["run", "read", "write"]),
    holdfast.token(["approve"], ["another"]),
    holdfast.token(["approve"], [agent.name]),
  ]);
  const refusals = [
    await resolve(holdfast, run, "send_back"),
    await resolve(runner, run, "accept"),
    await resolve(stranger, run, "accept"),
    await resolve(holdfast, run.children[0], "accept"),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([400, 403, 403, 409]);
  expect((await resolve(approver, run, "accept")).status).toBe(200);
});

test("the command sets a rubric, shows the verdicts and sends the run back", async () => {
  const { review } = judgeOf(holdfast, sequence(verdict("Too vague."), PASS));
  const agent = await holdfast.agent({}, sequence("Something.", "Ticket 17."));
  const first = await holdfast.cli([
    "run",
    agent.name,
    "Go.",
    "--rubric",
    review.rubric,
    "--max-revisions",
    "0",
    "--json",
  ]);
  const { id } = JSON.parse(first.stdout);

  expect(first.code).toBe(5);
  expect(await holdfast.cli(["review", "send-back", id, "Name it."])).toMatchObject({
    code: 0,
    stdout: "Ticket 17.\n",
  });
  expect((await holdfast.cli(["review", "show", id])).stdout).toMatch(/✗ Criterion 1: Too vague\.\nSent back by admin/);
});
