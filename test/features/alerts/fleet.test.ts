import { expect, test } from "vitest";
import { gate, startHoldfast } from "../../support/holdfast.ts";

test("the fleet's destinations get every agent's alerts, with a link, and a restart during a delivery loses nothing", async () => {
  const holdfast = await startHoldfast();
  const hang = gate();
  const ops = await holdfast.receiver((_, index) => (index === 0 ? hang.wait() : {}));
  const alerts = [{ url: ops.url }];
  await holdfast.http.patch("/v1/settings", { alerts, public_url: "https://agents.example.com" });
  // The agent names the same destination, and it is still notified once.
  const agent = await holdfast.agent(
    { alerts, ask: ["read_file"] },
    { calls: [{ name: "read_file", input: { path: "wiki/a.md" } }] },
  );
  await agent.run();
  await hang.reached();
  await holdfast.restart();

  const listed = async () => (await holdfast.http.get("/v1/alerts")).body.items;
  await expect.poll(listed).toMatchObject([{ deliveries: [{ status: "delivered" }] }]);
  const [approval] = (await holdfast.http.get("/v1/approvals")).body.items;
  const [first, second] = ops.hits;
  expect(ops.hits).toHaveLength(2);
  expect([second.headers["webhook-id"], second.text]).toEqual([first.headers["webhook-id"], first.text]);
  expect(second.body).toMatchObject({
    type: "approval.requested",
    data: { url: `https://agents.example.com/app/approvals/${approval.id}` },
  });

  await holdfast.http.patch("/v1/settings", { budget: { daily_usd: 0 } });
  await (await holdfast.agent()).run();
  await expect
    .poll(() => ops.hits[2]?.body)
    .toMatchObject({ type: "budget.exceeded", data: { agent: null, url: "https://agents.example.com/app/costs" } });
});
