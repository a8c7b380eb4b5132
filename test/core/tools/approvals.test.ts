import { expect, test } from "vitest";
import { never, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { decide, pending, refund, refundAgent } from "./refund-agent.ts";

const holdfast = await sharedHoldfast();

test("a call waits for approval at no cost, then runs once with the input that was shown", async () => {
  const { agent, server } = await refundAgent(holdfast);
  const run = await agent.run();
  expect(run).toMatchObject({ status: "waiting", tool_calls: [{ name: "refund", status: "pending" }] });
  const approval = await pending(holdfast, run);
  expect(approval).toMatchObject({ agent: agent.name, tool: "refund", input: { amount: 10 }, may_always: true });
  await expect.poll(async () => (await agent.budget()).daily.held_usd).toBe(0);
  expect(server.hits).toEqual([]);

  const approver = await holdfast.token(["approve"]);
  const replies = await Promise.all([1, 2, 3].map(() => decide(approver, approval, "approve", { reason: "Fair." })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  expect(replies.find(({ status }) => status === 409).body.error.code).toBe("already_decided");

  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", tool_calls: [{ status: "ok" }] });
  expect(server.hits.map(({ body }) => body)).toEqual([{ amount: 10 }]);
  const { decided_by } = replies.find(({ status }) => status === 200).body;
  const { items } = (await holdfast.http.get(`/v1/audit?agent=${agent.name}`)).body;
  expect(items).toContainEqual(
    expect.objectContaining({
      action: "approval.approved",
      actor: decided_by,
      details: expect.objectContaining({ reason: "Fair." }),
    }),
  );
});

test("a denial's reason reaches the model", async () => {
  const { agent, server } = await refundAgent(holdfast);
  const run = await agent.run();
  await decide(holdfast, await pending(holdfast, run), "deny", { reason: "Offer a voucher." });
  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", tool_calls: [{ status: "denied" }] });
  expect(agent.calls[1].results[0]).toMatch(/^denied: .*Offer a voucher\./);
  expect(server.hits).toEqual([]);
});

test("an approval that expires denies the call", async () => {
  const { agent, server } = await refundAgent(holdfast, { approval_timeout_s: 0.2 });
  const run = await agent.start();
  const { id } = await holdfast.seen(run, "approval.requested");
  expect(await holdfast.ended(run)).toMatchObject({ tool_calls: [{ status: "denied" }] });
  expect((await decide(holdfast, { id })).body.error).toMatchObject({ details: { status: "expired" } });
  expect(server.hits).toEqual([]);
});

test("only a token that may approve for that agent decides", async () => {
  const { agent } = await refundAgent(holdfast);
  const approval = await pending(holdfast, await agent.run());
  for (const token of [await holdfast.token(["read", "run", "write"]), await holdfast.token(["approve"], ["other"])])
    expect((await decide(token, approval)).status).toBe(403);
  expect((await holdfast.http.get(`/v1/approvals/${approval.id}`)).body.status).toBe("pending");
});

test("a waiting run frees the agent, but not its session, and a cancel voids its approval", async () => {
  const reply = (call) => (call.input.includes("Refund") && call.turn === 0 ? refund(10) : "Done.");
  const { agent, server } = await refundAgent(holdfast, { reply });
  const waiting = await agent.run("Refund.", { session: "a" });
  const next = await agent.start("Hello.", { session: "a" });
  expect(await agent.run("Hello.", { session: "b" })).toMatchObject({ status: "succeeded" });
  expect(await holdfast.read(next)).toMatchObject({ status: "queued" });

  const approval = await pending(holdfast, waiting);
  await holdfast.cancel(waiting);
  expect((await decide(holdfast, approval)).body.error.details.status).toBe("void");
  expect(await holdfast.ended(next)).toMatchObject({ status: "succeeded" });
  expect(server.hits).toEqual([]);
});

test("`always` applies to that tool in that session only", async () => {
  const { agent, server } = await refundAgent(holdfast);
  const first = await agent.run("Go.", { session: "a" });
  await decide(holdfast, await pending(holdfast, first), "approve", { always: true });
  expect(await agent.run("Go.", { session: "a" })).toMatchObject({ status: "succeeded" });
  expect(await agent.run("Go.", { session: "b" })).toMatchObject({ status: "waiting" });
  expect(server.hits).toHaveLength(2);
});

test("high_risk asks every time, whatever the mode, `allow` or `always`", async () => {
  const { agent } = await refundAgent(holdfast, { tool: { risk: "high_risk" }, permission_mode: "yolo" });
  const first = await agent.run("Go.", { session: "a" });
  await decide(holdfast, await pending(holdfast, first), "approve", { always: true });
  expect(await agent.run("Go.", { session: "a" })).toMatchObject({ status: "waiting" });
});

test("a rule on the input asks about large refunds only", async () => {
  const { agent, server } = await refundAgent(holdfast, {
    allow: ["refund"],
    ask: [{ tool: "refund", when: { amount: { above: 50 } } }],
    reply: turns(refund(50), refund(51), "Done."),
  });
  const approval = await pending(holdfast, await agent.run());
  expect(approval).toMatchObject({ input: { amount: 51 }, why: expect.stringContaining('"above":50') });
  expect(server.hits.map(({ body }) => body.amount)).toEqual([50]);
});

test("an approval does not carry over to a tool that was redefined meanwhile, nor past a new deny", async () => {
  const { agent, server, definition } = await refundAgent(holdfast);
  const run = await agent.run();
  const stale = await pending(holdfast, run);
  await agent.configure({ http_tools: { refund: { ...definition, url: `${server.url}/elsewhere` } } });
  await decide(holdfast, stale);
  await expect.poll(async () => (await pending(holdfast, run)).id).not.toBe(stale.id);

  const fresh = await pending(holdfast, run);
  await agent.configure({ deny: ["refund"] });
  await decide(holdfast, fresh);
  expect(await holdfast.ended(run)).toMatchObject({ tool_calls: [{ status: "denied" }] });
  expect(server.hits).toEqual([]);
});

test("after an unknown outcome the tool asks, however the call is reworded", async () => {
  const { agent, server } = await refundAgent(holdfast, {
    permission_mode: "yolo",
    tool: { timeout_s: 0.3 },
    answer: (_, index) => (index === 0 ? never : {}),
    reply: turns(refund(10), refund(10, { note: "again" }), "Done."),
  });
  const run = await agent.run();
  const approval = await pending(holdfast, run);
  expect(approval).toMatchObject({ why: expect.stringContaining("unknown outcome"), may_always: false });
  expect(agent.calls[1].results[0]).toMatch(/^outcome_unknown/);
  expect(server.hits).toHaveLength(1);
  await decide(holdfast, approval);
  expect((await holdfast.ended(run)).tool_calls.map(({ status }) => status)).toEqual(["unknown", "ok"]);
});

test("ask_user waits for a text answer", async () => {
  const asking = { calls: [{ name: "ask_user", input: { question: "Which colour?" } }] };
  const agent = await holdfast.agent({ tools: ["ask_user"] }, turns(asking, "Done."));
  const run = await agent.run();
  const question = await pending(holdfast, run);
  expect(question).toMatchObject({ kind: "question", input: { question: "Which colour?" } });
  expect((await decide(holdfast, question)).body.error.message).toContain("`answer`");
  await decide(holdfast, question, "approve", { answer: "緑" });
  await holdfast.ended(run);
  expect(agent.calls[1].results).toEqual(["緑"]);
});

test("`holdfast approvals` lists and decides", async () => {
  const { agent, server } = await refundAgent(holdfast);
  const run = await agent.run();
  const { id } = await pending(holdfast, run);
  expect((await holdfast.cli(["approvals", "--agent", agent.name])).stdout).toContain(id);
  expect(await holdfast.cli(["approvals", "approve", id])).toMatchObject({ code: 0 });
  await holdfast.ended(run);
  expect(server.hits).toHaveLength(1);
});

test("`holdfast run` shows a delegate's approval, and waits for it, with a token that may only run", async () => {
  const { agent: clerk } = await refundAgent(holdfast);
  const delegation = { calls: [{ name: "delegate", input: { agent: clerk.name, input: "Refund." } }] };
  const lead = await holdfast.agent({ delegates: [clerk.name] }, turns(delegation, "Over."));
  const { token } = (await holdfast.http.post("/v1/tokens", { name: "caller", scopes: ["run"] })).body;

  const command = holdfast.cli(["run", lead.name, "Go."], { env: { HOLDFAST_TOKEN: token } });
  const approval = await pending(holdfast, clerk);
  await expect.poll(() => command.output.stderr).toContain(`Decide with: holdfast approvals approve ${approval.id}`);
  await decide(holdfast, approval);
  expect(await command).toMatchObject({ code: 0, stdout: "Over.\n" });
});

test("a model that only says done is sent back, and escalates if it never calls a required tool", async () => {
  const review = { required_tools: ["refund"], max_revisions: 1 };
  const lazy = await refundAgent(holdfast, { review, allow: ["refund"], reply: "Done." });
  expect(await lazy.agent.run()).toMatchObject({ status: "escalated", error: { code: "review_rejected" } });
  expect(lazy.agent.calls).toHaveLength(2);

  const reply = (_, index) => (index === 1 ? refund(10) : "Done.");
  const corrected = await refundAgent(holdfast, { review, allow: ["refund"], reply });
  expect(await corrected.agent.run()).toMatchObject({ status: "succeeded" });
  expect(corrected.agent.calls[1].input).toContain("refund");
});
