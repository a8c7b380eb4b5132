import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { FAR_OFF, scheduled } from "./schedule.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

test("a preview gives the slots after a time, and refuses what it cannot read", async () => {
  const { path } = await scheduled(holdfast, { cron: "30 1 7,8 11 *", timezone: "America/New_York" });
  expect((await http.get(`${path}/preview?from=2027-11-06T00:00:00Z&count=2`)).body).toEqual({
    items: ["2027-11-07T05:30:00.000Z", "2027-11-08T06:30:00.000Z"],
  });
  for (const query of ["from=tomorrow", "from=2027-02-30", "count=0", "count=501"])
    expect((await http.get(`${path}/preview?${query}`)).status, query).toBe(400);
  const { status, body } = await http.get(`${path}s/preview`);
  expect([status, body.error.message]).toEqual([404, expect.stringContaining("It has: tick.")]);
});

test("run now works while paused, moves no slot, and honours an Idempotency-Key", async () => {
  const agent = await scheduled(holdfast, FAR_OFF);
  await http.post(`${agent.path}/pause`);
  const options = { headers: { "idempotency-key": "once" } };
  const [first, second] = await Promise.all([agent.fire({}, options), agent.fire({}, options)]);
  expect(first).toMatchObject({ id: second.id, trigger: "cron", status: "succeeded" });
  expect((await agent.fire({}, options)).id).toBe(first.id);
  expect(await agent.slots()).toMatchObject([{ outcome: "manual", run_id: first.id }]);

  await http.post(`${agent.path}/resume`);
  expect(await agent.state()).toMatchObject({ next_at: "2099-01-01T09:00:00.000Z" });
});

test("a confined token sees only its agents' schedules, a page at a time, and a reader changes nothing", async () => {
  const [mine, other] = [
    await holdfast.agent({ schedules: { b: FAR_OFF, a: FAR_OFF } }),
    await scheduled(holdfast, FAR_OFF),
  ];
  const reader = (await holdfast.token(["read"], [mine.name])).http;
  await expect.poll(() => holdfast.list(`/v1/schedules?agent=${other.name}`)).toHaveLength(1);
  await expect.poll(async () => (await reader.get("/v1/schedules")).body.items).toHaveLength(2);

  for (const list of ["/v1/schedules", `/v1/agents/${mine.name}/schedules`]) {
    const { items, next_cursor } = (await reader.get(`${list}?limit=1`)).body;
    expect(items).toMatchObject([{ name: "a" }]);
    expect((await reader.get(`${list}?cursor=${next_cursor}`)).body).toMatchObject({ items: [{ name: "b" }] });
  }
  for (const action of ["run", "pause"])
    expect((await reader.post(`/v1/agents/${mine.name}/schedules/a/${action}`)).status).toBe(403);

  await other.remove();
  await expect.poll(() => holdfast.list(`/v1/schedules?agent=${other.name}`)).toEqual([]);
});

test("the morning brief is pushed, fired and paused from the command, and reaches Slack with no tool", async () => {
  const slack = await holdfast.receiver();
  await http.put("/v1/secrets/SLACK_URL", { value: slack.url });
  onTestFinished(() => http.delete("/v1/agents/morning-brief"));
  const pushed = await holdfast.cli(["push", join(import.meta.dirname, "../../../examples/morning-brief")]);
  expect(pushed.code, pushed.stderr).toBe(0);
  const schedules = (action, ...more) => holdfast.cli(["schedules", action, "morning-brief", "morning", ...more]);

  const [paused, fired, preview] = await Promise.all([
    schedules("pause"),
    schedules("run"),
    schedules("preview", "--from", "2027-01-01T12:00:00Z", "-n", "1"),
  ]);
  expect(paused.code).toBe(0);
  expect(fired).toMatchObject({ code: 0, stdout: expect.stringContaining("Good morning.") });
  expect(preview.stdout).toMatch(/^2027-01-04T06:00:00Z .*January 2027.*\n$/);
  await expect.poll(() => slack.hits).toMatchObject([{ text: expect.stringContaining("Good morning.") }]);
  await expect
    .poll(() => holdfast.list("/v1/schedules?agent=morning-brief&health=ok"))
    .toMatchObject([{ paused: true }]);

  const [listed, slots] = await Promise.all([holdfast.cli(["schedules"]), schedules("slots", "--json")]);
  expect(listed.stdout).toMatch(/morning-brief +morning +0 7 \* \* 1-5 \(Europe\/Paris\) +paused +ok/);
  expect(JSON.parse(slots.stdout).items[0]).toMatchObject({ outcome: "manual", run_status: "succeeded" });
});
