import { expect, test } from "vitest";
import { MODELS, startHoldfast, turns } from "../../support/holdfast.ts";
import { decide, pending, refund, refundAgent } from "./refund-agent.ts";

const holdfast = await startHoldfast();

test("approvals outlive the process, with the thinking before them and the work of a child", async () => {
  const thinker = await refundAgent(holdfast, {
    model: MODELS.anthropic,
    reply: turns({ thinking: "Is it fair? 公平か", ...refund(10) }, "Done."),
  });
  const child = await refundAgent(holdfast, {
    allow: [{ tool: "refund", when: { amount: 1 } }],
    reply: turns(refund(1), refund(2), "Both refunded."),
  });
  const delegating = { calls: [{ name: "delegate", input: { agent: child.agent.name, input: "Refund." } }] };
  const parent = await holdfast.agent({ delegates: [child.agent.name] }, turns(delegating, "Done."));

  const runs = [await thinker.agent.run(), await parent.start()];
  const approvals = [await pending(holdfast, thinker.agent), await pending(holdfast, child.agent)];
  await holdfast.restart();

  for (const approval of approvals) {
    const replies = await Promise.all([decide(holdfast, approval), decide(holdfast, approval)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  }
  for (const run of runs) expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded" });

  expect(thinker.server.hits.map(({ body }) => body)).toEqual([{ amount: 10 }]);
  // The model server refuses a thinking block whose signature is not the one that it gave.
  expect(thinker.agent.calls[1].messages[1].thinking).toEqual([
    { text: "Is it fair? 公平か", signature: expect.any(String) },
  ]);
  expect(thinker.agent.script.refusals).toEqual([]);
  expect(child.server.hits.map(({ body }) => body.amount)).toEqual([1, 2]);
  expect(parent.calls[1].results[0]).toContain("Both refunded.");
});

test("the fleet's rules hold for every agent, also for a call that is already waiting", async () => {
  await holdfast.http.patch("/v1/settings", { ask: ["ref*"] });
  const { agent, server } = await refundAgent(holdfast, { permission_mode: "yolo", allow: ["refund"] });
  const run = await agent.run();
  const approval = await pending(holdfast, run);
  expect(approval).toMatchObject({ why: expect.stringContaining("fleet"), may_always: false });

  await holdfast.http.patch("/v1/settings", { deny: ["refund"] });
  await decide(holdfast, approval);
  expect(await holdfast.ended(run)).toMatchObject({ tool_calls: [{ status: "denied" }] });
  expect(server.hits).toEqual([]);
});
