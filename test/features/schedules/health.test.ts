import { expect, test } from "vitest";
import { never, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { FAR_OFF, scheduled } from "./schedule.ts";

const holdfast = await sharedHoldfast();

const REFUSED = { error: { status: 400 } };

test("a schedule fires by itself, into its session, until it is removed", async () => {
  const agent = await scheduled(holdfast, { every: "1s", input: "Check the oven.", session: "kitchen" });
  await expect.poll(agent.state).toMatchObject({ health: "ok", every: "1s" });
  const run = await holdfast.read((await agent.state()).last_run_id);
  expect(run).toMatchObject({ trigger: "cron", input: "Check the oven.", session: "kitchen", status: "succeeded" });

  const listed = () => holdfast.list(`/v1/schedules?agent=${agent.name}`);
  await expect.poll(listed).toHaveLength(1);
  await agent.configure({ schedules: {} });
  expect(await agent.state()).toBeUndefined();
  await expect.poll(listed).toEqual([]);
});

test("a schedule whose provider fails is failing and raises an alert, until a run succeeds", async () => {
  const [ops, monitor] = [await holdfast.receiver(), await holdfast.receiver()];
  const agent = await scheduled(
    holdfast,
    { ...FAR_OFF, heartbeat: monitor.url },
    { alerts: [{ url: ops.url }] },
    REFUSED,
  );
  expect(await agent.state()).toMatchObject({ health: "unknown", next_at: "2099-01-01T09:00:00.000Z" });

  const failed = await agent.fire();
  expect(await agent.state()).toMatchObject({ health: "failing", last_run_id: failed.id, last_success_at: null });
  await expect.poll(() => ops.hits).toMatchObject([{ body: { type: "run.failed", data: { origin: "tick" } } }]);
  const unhealthy = () => holdfast.list(`/v1/schedules?agent=${agent.name}&health=unhealthy`);
  await expect.poll(unhealthy).toMatchObject([{ problem: expect.stringContaining(failed.error.message) }]);
  expect(monitor.hits).toEqual([]);

  agent.reply("OK.");
  const succeeded = await agent.fire();
  expect(await agent.state()).toMatchObject({ health: "ok", problem: null, last_success_at: succeeded.ended_at });
  await expect.poll(unhealthy).toEqual([]);
  await expect.poll(() => monitor.hits).toMatchObject([{ method: "GET" }]);
});

test("a model that says done without the required tool does not make a schedule ok", async () => {
  const [ops, chat] = [await holdfast.receiver(), await holdfast.receiver()];
  const config = {
    http_tools: { post: { url: chat.url } },
    allow: ["post"],
    review: { required_tools: ["post"] },
    alerts: [{ url: ops.url }],
  };
  const agent = await scheduled(holdfast, FAR_OFF, config, "Done.");
  await agent.fire();
  expect(await agent.state()).toMatchObject({ health: "failing" });
  await expect.poll(() => ops.hits).toMatchObject([{ body: { type: "run.escalated" } }]);

  agent.reply(turns(calling("post"), "Done."));
  await agent.fire();
  expect(await agent.state()).toMatchObject({ health: "ok" });
});

test.each([
  ["skipped", {}, { budget: { daily_usd: 0 } }],
  ["timed_out", { timeout_s: 0.2 }, {}],
])("a run that ends as %s leaves its schedule failing, with an alert", async (status, schedule, config) => {
  const agent = await scheduled(holdfast, { ...FAR_OFF, ...schedule }, config, { hold: never });
  expect(await agent.fire()).toMatchObject({ status });
  expect(await agent.state()).toMatchObject({ health: "failing" });
  await expect.poll(async () => (await agent.alerts()).map(({ type }) => type)).toContain("run.failed");
});

test("a one-off whose time has passed starts nothing, and says so", async () => {
  const agent = await scheduled(holdfast, { at: "2020-01-01 09:00" });
  expect(await agent.state()).toMatchObject({
    health: "missed",
    next_at: null,
    problem: expect.stringMatching(/passed/),
  });
  await expect.poll(agent.alerts).toMatchObject([{ type: "schedule.missed" }]);
  await agent.edit(FAR_OFF);
  expect(await agent.state()).toMatchObject({ health: "unknown", problem: null });
  expect(agent.calls).toEqual([]);
});

test("a heartbeat that fails is tried again, and its secret stays out of the log", async () => {
  const monitor = await holdfast.receiver((_, index) => ({ status: index === 0 ? 503 : 200 }));
  const url = await holdfast.secret(`${monitor.url}/ping/private-path`);
  const agent = await scheduled(holdfast, { ...FAR_OFF, heartbeat: url.ref });
  await agent.fire();
  await expect.poll(() => monitor.hits.map(({ path }) => path)).toEqual(["/ping/private-path", "/ping/private-path"]);
  expect(holdfast.log()).not.toContain("private-path");
});
