import { expect, test } from "vitest";
import { decide, pending, refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { startFaultyHoldfast, turns } from "../../support/holdfast.ts";

const DAY_MS = 86_400_000;

test("old deltas and prompts are pruned, and nothing that is still needed", async () => {
  const holdfast = await startFaultyHoldfast();
  const { http, list } = holdfast;
  const start = Date.now();
  async function sweepOn(day) {
    await holdfast.setClock(start + day * DAY_MS);
    await holdfast.cron();
  }
  const { agent, server } = await refundAgent(holdfast, { approval_timeout_s: 30 * 86_400, reply: "Noted." });
  const base = `/v1/agents/${agent.name}`;
  const names = async (run) => (await holdfast.events(run)).map(({ event }) => event);
  const callOf = async ({ id }) => (await list(`/v1/runs/${id}/calls`))[0];
  const prompts = async () => {
    const { tables } = (await http.get(`/v1/backup/pages?store=agent/${agent.name}`)).body;
    return JSON.stringify(tables.filter(({ name }) => name === "texts"));
  };

  const old = await agent.run("I grow quinces.", { session: "chat", instructions: "Old prompt." });
  agent.reply(turns({ ...refund(10), text: "Let me see." }, "Refunded."));
  const waiting = await agent.run("Refund me.", { instructions: "Waiting prompt." });
  agent.reply("Noted.");
  const twin = await agent.run("Hi.", { instructions: "Waiting prompt." });
  await expect.poll(() => list(`${base}/search?q=quinces&in=sessions`)).toHaveLength(1);
  expect(await prompts()).toContain("Old prompt.");
  const [viewed, call] = [await holdfast.read(old), await callOf(old)];

  await sweepOn(8);
  expect(await names(old)).toContain("text.delta");
  const keyed = () => http.post(`${base}/runs`, { input: "Again." }, { headers: { "idempotency-key": "k" } });
  const { body: recent } = await keyed();
  for (const retention of [{ events_days: 6 }, { requests_days: 0.5 }, { event_days: null }])
    expect((await http.patch("/v1/settings", { retention })).status).toBe(400);
  await holdfast.settings({ retention: { events_days: 7, requests_days: 1 } });
  await holdfast.cron();

  expect(await names(old)).toEqual(["run.started", "model.started", "run.pruned", "model.ended", "run.ended"]);
  expect(await names(twin)).toContain("run.pruned");
  expect(await callOf(old)).toEqual({ ...call, request: {}, request_pruned: true });
  expect(await holdfast.read(old)).toEqual(viewed);
  expect(await prompts()).not.toContain("Old prompt.");
  expect(await list(`${base}/search?q=quinces&in=sessions`)).toHaveLength(1);
  expect(await names(recent)).toContain("text.delta");
  expect(await callOf(recent)).toMatchObject({ request_pruned: false, request: { model: "claude-haiku-4-5" } });
  expect((await keyed()).body.id).toBe(recent.id);

  await decide(holdfast, await pending(holdfast, waiting));
  expect(await holdfast.ended(waiting)).toMatchObject({ status: "succeeded" });
  expect([server.hits.length, agent.calls.at(-1).system]).toEqual([1, expect.stringContaining("Waiting prompt.")]);
  await http.post(`${base}/sessions/chat/fork`, { name: "aside" });
  await agent.run("What do I grow?", { session: "aside" });
  expect(JSON.stringify(agent.calls.at(-1).body)).toMatch(/I grow quinces.*Noted/);

  // The newest runs are erased after they have been looked at, so the next takes a number that has been passed.
  await sweepOn(16);
  await http.delete(`${base}/sessions/aside`);
  expect(await prompts()).toBe("[]");
  const last = await agent.run("Still there?", { session: "chat" });
  await sweepOn(24);
  for (const run of [waiting, last]) expect(await names(run)).not.toContain("text.delta");
  const costs = async () => (await http.get("/v1/costs?from=2000-01-01&to=2200-01-01")).body.total_usd;
  await expect.poll(costs).toBe(agent.billUsd());
});
