import { expect, test } from "vitest";
import { startHoldfast } from "../../support/holdfast.ts";

const holdfast = await startHoldfast();
const { http } = holdfast;
/** Its input alone costs more than five cents to hold. */
const LONG = "word ".repeat(60_000);

/** The statuses of one check: an agent's, or with null the deployment's. */
async function statusesOf(agent, wanted) {
  const items = await holdfast.list(agent ? `/v1/agents/${agent.name}/doctor` : "/v1/doctor");
  return items.flatMap((item) => (item.check === wanted && item.agent === (agent?.name ?? null) ? item.status : []));
}

test("an agent's cap fails from when it skips a run until it is raised", async () => {
  const agent = await holdfast.agent({ max_output_tokens: 300, budget: { daily_usd: 0.05 } });
  expect(await statusesOf(agent, "caps")).toEqual(["pass"]);
  expect((await agent.run(LONG)).status).toBe("skipped");
  expect(await statusesOf(agent, "caps")).toEqual(["fail"]);
  await agent.configure({ budget: { daily_usd: 5 } });
  await expect.poll(() => statusesOf(agent, "caps")).toEqual(["pass"]);
});

test("so does the fleet's, for the agent and for the deployment", async () => {
  const agent = await holdfast.agent({ max_output_tokens: 300 });
  const both = async () => [await statusesOf(agent, "caps"), await statusesOf(null, "caps")].flat();
  await holdfast.settings({ budget: { daily_usd: 0.05 } });
  expect((await agent.run(LONG)).status).toBe("skipped");
  await expect.poll(both).toEqual(["fail", "warn"]);
  await holdfast.settings({ budget: { daily_usd: 25 } });
  expect(await both()).toEqual(["pass", "pass"]);
});

test.each([
  [401, "fail"],
  [404, "warn"],
])("a provider's %i on the last call is a %s until it answers again", async (status, expected) => {
  const agent = await holdfast.agent({}, { error: { status } });
  await agent.run();
  expect(await statusesOf(agent, "keys")).toEqual([expected]);
  agent.reply("OK.");
  await agent.helpers(["Hello."]);
  expect(await statusesOf(agent, "keys")).toEqual(["pass"]);
});

test("a destination is reported from a failed message until it accepts one, and never by its path", async () => {
  let status = 410;
  const ops = await holdfast.receiver(() => ({ status }));
  await holdfast.settings({ alerts: [{ url: `${ops.url}/private-path` }] });
  const agent = await holdfast.agent({}, { error: { status: 400 } });
  const both = async () => [await statusesOf(agent, "alerts"), await statusesOf(null, "alerts")].flat();
  await agent.run();
  await expect.poll(both).toEqual(["fail", "fail"]);
  expect((await http.get("/v1/doctor")).text).not.toContain("private-path");

  status = 200;
  await http.post("/v1/alerts/test");
  expect(await both()).toEqual(["pass", "pass"]);
});
