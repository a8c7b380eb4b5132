import { expect, onTestFinished, test } from "vitest";
import { gate, startFaultyHoldfast } from "../../support/holdfast.ts";
import { relaying } from "../../support/replies.ts";
import { scheduled } from "./schedule.ts";

// Moving the clock leaves each alarm where it was, so only the sweep can wake an agent here.
const holdfast = await startFaultyHoldfast();

const MINUTE = 60_000;
let midnight = Date.UTC(2040, 0);

/** Each test has a day of its own, and begins a second into it. */
async function onNewDay(schedule, config?, reply?) {
  midnight += 86_400_000;
  await holdfast.setClock(midnight + 1000);
  const agent = await scheduled(holdfast, schedule, config, reply);
  onTestFinished(agent.remove);
  return agent;
}
const minute = (count) => new Date(midnight + count * MINUTE).toISOString();

async function sweepAt(count) {
  await holdfast.setClock(minute(count));
  await holdfast.cron();
}

const behind = (model) => () => model.wait().then(() => "OK.");
const outcomes = async (agent) => (await agent.slots()).map(({ outcome, run_status }) => run_status ?? outcome);

test("the sweep revives an agent whose alarm is gone, which catches up once and says that it missed", async () => {
  const model = gate();
  const agent = await onNewDay({ every: "10m" }, {}, behind(model));
  await sweepAt(95);

  const missed = { agent: agent.name, health: "missed", next_at: minute(100) };
  expect(await agent.state()).toMatchObject(missed);
  await expect.poll(() => holdfast.list("/v1/schedules?health=unhealthy")).toMatchObject([missed]);
  await expect
    .poll(agent.alerts)
    .toMatchObject([{ type: "schedule.missed", data: { schedule: "tick", slot: minute(10) } }]);

  model.open();
  await expect.poll(agent.state).toMatchObject({ health: "ok", problem: null });
  await holdfast.cron();
  expect(await agent.slots()).toMatchObject([{ at: minute(10), outcome: "caught_up", run_status: "succeeded" }]);
});

test("a slot that is a little late is not a miss, and no sweep or edit fires it again", async () => {
  const agent = await onNewDay({ every: "10m" });
  await sweepAt(11);
  await expect.poll(() => outcomes(agent)).toEqual(["succeeded"]);

  await agent.edit({ every: "10m", input: "Reworded." });
  await agent.edit({ cron: "10,20 * * * *", input: "Reworded." });
  await Promise.all([holdfast.cron(), holdfast.cron()]);
  expect(await agent.state()).toMatchObject({ health: "ok", next_at: minute(20) });
  expect(await agent.slots()).toMatchObject([{ at: minute(10), outcome: "started" }]);

  await sweepAt(20);
  expect((await agent.called(2)).input).toContain("Reworded.");
  expect(await agent.alerts()).toEqual([]);
});

test("a slot that is due survives an edit", async () => {
  const agent = await onNewDay({ every: "10m" });
  await holdfast.setClock(minute(10.1));
  await agent.edit({ cron: "*/5 * * * *" });
  await expect.poll(agent.slots).toMatchObject([{ at: minute(10), run_status: "succeeded" }]);
});

test("a slot that is due during the last run is skipped, and a run that blocks slots for an hour is a miss", async () => {
  const model = gate();
  const agent = await onNewDay({ every: "30m" }, { max_concurrent_runs: 5 }, behind(model));
  await sweepAt(30);
  await model.reached();
  await sweepAt(60);
  const [{ run_id }, skipped] = await agent.slots();
  expect(skipped).toMatchObject({ at: minute(60), outcome: "skipped", reason: expect.stringContaining(run_id) });
  expect(await agent.state()).toMatchObject({ health: "unknown" });

  await sweepAt(90.5);
  await sweepAt(120);
  expect(await agent.state()).toMatchObject({ health: "missed", problem: expect.stringContaining(run_id) });
  model.open();
  await expect.poll(() => outcomes(agent)).toEqual(["succeeded", "skipped", "skipped", "skipped"]);
  await expect.poll(agent.alerts).toMatchObject([{ type: "schedule.missed", count: 1 }]);
});

test("with `overlap: queue`, up to ten slots wait, and run one after another", async () => {
  const model = gate();
  const agent = await onNewDay({ every: "1m", overlap: "queue" }, { max_concurrent_runs: 5 }, behind(model));
  for (let count = 1; count <= 12; count++) await sweepAt(count);
  expect(await outcomes(agent)).toEqual(["running", ...Array(10).fill("queued"), "skipped"]);

  model.open();
  await expect.poll(() => outcomes(agent)).toEqual([...Array(11).fill("succeeded"), "skipped"]);
  expect(agent.calls).toHaveLength(11);
});

test("a paused schedule lets its slots pass, through edits too, and catches up on none", async () => {
  const agent = await onNewDay({ every: "10m" });
  await holdfast.http.post(`${agent.path}/pause`);
  await agent.edit({ every: "5m" });
  await sweepAt(42);
  expect(await agent.state()).toMatchObject({ paused: true, next_at: null, health: "unknown" });

  await holdfast.http.post(`${agent.path}/resume`);
  expect(await agent.state()).toMatchObject({ paused: false, next_at: minute(45) });
  expect(await agent.slots()).toEqual([]);
});

test("a paused agent keeps one slot for when it is resumed, and raises no alert", async () => {
  const agent = await onNewDay({ every: "1h", overlap: "queue" });
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`);
  for (const count of [60, 120, 180]) await sweepAt(count);
  expect(await agent.state()).toMatchObject({ health: "unknown" });
  await holdfast.http.post(`/v1/agents/${agent.name}/resume`);
  await expect.poll(() => outcomes(agent)).toEqual(["succeeded", "skipped", "skipped"]);
});

test("a pause of the fleet keeps one slot, and its run is not taken for stuck when the pause ends", async () => {
  const model = gate();
  const agent = await onNewDay({ every: "30m", overlap: "queue" }, {}, behind(model));
  await holdfast.settings({ paused: true });
  for (const count of [30, 60, 90]) await sweepAt(count);
  expect(await outcomes(agent)).toEqual(["queued", "skipped", "skipped"]);

  await holdfast.settings({ paused: false });
  await model.reached();
  await sweepAt(120);
  expect(await agent.state()).toMatchObject({ health: "unknown" });
  model.open();
  await expect.poll(() => outcomes(agent)).toEqual(["succeeded", "skipped", "skipped", "succeeded"]);
});

test("an agent that the sweep cannot wake is reported to its own destinations", async () => {
  const ops = await holdfast.receiver();
  const agent = await onNewDay({ every: "1d" }, { alerts: [{ url: ops.url }] });
  onTestFinished(holdfast.checkpoints.on("sweep", agent.name, () => Promise.reject(new Error("Stalled."))));
  await sweepAt(1);
  await expect
    .poll(() => ops.hits)
    .toMatchObject([{ body: { type: "agent.unresponsive", data: { agent: agent.name } } }]);
});

test("a one-off fires once, even if it is removed and added again", async () => {
  const agent = await onNewDay({ every: "1d" });
  await agent.edit({ at: minute(5) });
  await sweepAt(5);
  await expect.poll(agent.state).toMatchObject({ health: "ok", next_at: null });
  const [{ run_id }] = await agent.slots();

  await agent.configure({ schedules: {} });
  await agent.edit({ at: minute(5) });
  await expect.poll(agent.slots).toMatchObject([{ run_id }]);
  expect(await agent.state()).toMatchObject({ health: "ok", last_run_id: run_id });
  expect(agent.calls).toHaveLength(1);
});

test("the fleet's list shows a schedule as missed when its agent has gone silent", async () => {
  const agent = await onNewDay({ every: "10m" });
  const listed = () => holdfast.list(`/v1/schedules?agent=${agent.name}`);
  await expect.poll(listed).toMatchObject([{ health: "unknown" }]);
  await holdfast.setClock(minute(30));
  expect(await listed()).toMatchObject([{ health: "missed" }]);
});

test("through a restart, a slot and a timer each have one run, and the slots of the outage one more", async () => {
  const model = gate();
  const agent = await onNewDay({ every: "10m" }, {}, behind(model));
  const sleeper = await holdfast.agent({ tools: ["set_timer"] }, relaying("set_timer", { input: "Wake.", in_s: 1800 }));
  await sleeper.run();
  sleeper.reply("Awake.");
  await sweepAt(10);
  await model.reached();

  await holdfast.restart();
  await sweepAt(55);
  expect(await agent.slots()).toMatchObject([{ outcome: "started" }, { at: minute(20), outcome: "queued" }]);
  model.open();
  await expect.poll(() => outcomes(agent)).toEqual(["succeeded", "succeeded"]);
  await holdfast.cron();

  const runs = ({ name }, trigger) => holdfast.list(`/v1/runs?agent=${name}&trigger=${trigger}`);
  await expect.poll(() => runs(agent, "cron")).toHaveLength(2);
  await expect.poll(() => runs(sleeper, "timer")).toMatchObject([{ input: "Wake.", status: "succeeded" }]);
});
