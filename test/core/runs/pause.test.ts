import { expect, test } from "vitest";
import { never, startFaultyHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";

const holdfast = await startFaultyHoldfast();
const { http } = holdfast;
const HOUR_MS = 3_600_000;

test("a pause of the agent or of the fleet stops the clocks of runs and approvals, across a restart too", async () => {
  const toolServer = await holdfast.receiver();
  const config = { approval_timeout_s: 3600, http_tools: { pay: { description: "Pays", url: toolServer.url } } };
  async function withWork() {
    const agent = await holdfast.agent(config, turns(calling("pay"), "Paid."));
    const asking = await agent.run("Pay.", { timeout_s: 7200 });
    return { agent, asking, approval: await holdfast.seen(asking, "approval.requested") };
  }
  const [own, fleet, decided] = [await withWork(), await withWork(), await withWork()];
  const idle = await holdfast.agent({}, { hold: never });
  await http.post(`/v1/agents/${own.agent.name}/pause`);
  await http.post("/v1/pause");
  const queued = await idle.start("Go.", { timeout_s: 3600 });

  await holdfast.restart();
  const resumedAt = Date.now() + 5 * HOUR_MS;
  await holdfast.setClock(resumedAt);
  await holdfast.cron();
  const approve = ({ approval }) => http.post(`/v1/approvals/${approval.id}`, { decision: "approve" });
  expect((await approve(decided)).status).toBe(200);
  await http.post("/v1/resume");
  await http.post(`/v1/agents/${own.agent.name}/resume`);

  for (const { agent, asking } of [own, fleet]) {
    const minutesLeft = async () => {
      const [{ expires_at }] = await holdfast.list(`/v1/approvals?status=pending&agent=${agent.name}`);
      return Math.round((Date.parse(expires_at) - resumedAt) / 600_000) * 10;
    };
    await expect.poll(minutesLeft).toBe(60);
    expect((await holdfast.read(asking)).ended_at).toBeNull();
  }
  await approve(own);
  for (const { asking } of [own, decided]) expect((await holdfast.ended(asking)).output).toBe("Paid.");
  await idle.called();

  await holdfast.setClock(resumedAt + 1.5 * HOUR_MS);
  await holdfast.cron();
  expect((await holdfast.ended(queued)).status).toBe("timed_out");
  expect(await holdfast.ended(fleet.asking)).toMatchObject({ status: "succeeded", tool_calls: [{ status: "denied" }] });
  expect(toolServer.hits).toHaveLength(2);
});
