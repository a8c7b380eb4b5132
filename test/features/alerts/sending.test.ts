import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

const REFUSED = { error: { status: 400 } };
const alertsOf = async ({ name }) => (await holdfast.http.get(`/v1/alerts?agent=${name}`)).body.items;
const types = ({ hits }) => hits.map(({ body }) => body.type);

test("a failed run is posted, signed as Standard Webhooks", async () => {
  const ops = await holdfast.receiver();
  const key = await holdfast.secret(`whsec_${randomBytes(24).toString("base64")}`);
  const agent = await holdfast.agent({ alerts: [{ url: ops.url, secret: key.name }] }, REFUSED);
  const run = await agent.run();

  await expect.poll(() => ops.hits).toHaveLength(1);
  const [{ text, headers }] = ops.hits;
  expect(new Webhook(key.value).verify(text, headers)).toMatchObject({
    type: "run.failed",
    timestamp: run.ended_at,
    data: { agent: agent.name, run_id: run.id, code: "provider_error", count: 1 },
  });
  await expect
    .poll(() => alertsOf(agent))
    .toMatchObject([{ run_id: run.id, deliveries: [{ source: "agent", status: "delivered", attempts: 1 }] }]);
});

test("what Fleet raises about an agent reaches that agent's destinations, as their filters allow", async () => {
  const [all, some] = [await holdfast.receiver(), await holdfast.receiver()];
  const agent = await holdfast.agent({
    budget: { daily_usd: 1, warn_at: [0.000001] },
    alerts: [{ url: all.url }, { url: some.url, events: ["run.failed"] }],
  });
  await agent.run();
  await expect.poll(() => types(all)).toEqual(["budget.warning"]);
  agent.reply(REFUSED);
  await agent.run();

  await expect.poll(() => types(all)).toEqual(["budget.warning", "run.failed"]);
  await expect.poll(() => types(some)).toEqual(["run.failed"]);
});

test("a repeated failure is one message and a count, and another problem still gets through", async () => {
  const ops = await holdfast.receiver();
  const agent = await holdfast.agent({ alerts: [{ url: ops.url }] }, REFUSED);
  for (let round = 0; round < 10; round++) await agent.run();
  agent.reply(() => gate().wait());
  await agent.run("Go.", { timeout_s: 1 });

  await expect.poll(() => ops.hits.map(({ body }) => body.data.status)).toEqual(["failed", "timed_out"]);
  await expect.poll(() => alertsOf(agent)).toMatchObject([{ count: 1 }, { count: 10 }]);
});

test("a cap that stops many runs is one alert, and a skipped run that somebody started is none", async () => {
  const ops = await holdfast.receiver();
  const agent = await holdfast.agent({ budget: { daily_usd: 0 }, alerts: [{ url: ops.url }] });
  for (let round = 0; round < 3; round++) expect(await agent.run()).toMatchObject({ status: "skipped" });

  await expect.poll(() => alertsOf(agent)).toMatchObject([{ count: 1, deliveries: [{ status: "delivered" }] }]);
  expect(types(ops)).toEqual(["budget.exceeded"]);
});

test("a receiver that fails is tried again under the same id", async () => {
  const ops = await holdfast.receiver((_, index) => [{ drop: true }, { status: 503 }][index] ?? {});
  const agent = await holdfast.agent({ alerts: [{ url: ops.url }] }, REFUSED);
  await agent.run();

  await expect.poll(() => alertsOf(agent)).toMatchObject([{ deliveries: [{ status: "delivered", attempts: 3 }] }]);
  expect(new Set(ops.hits.map(({ headers, text }) => headers["webhook-id"] + text)).size).toBe(1);
});

test("a receiver that hangs holds up neither runs, helpers nor other receivers", async () => {
  const hang = gate();
  const [dead, alive] = [await holdfast.receiver(hang.wait), await holdfast.receiver()];
  const agent = await holdfast.agent({ alerts: [{ url: dead.url }, { url: alive.url }] }, REFUSED);
  await agent.run();
  await hang.reached();

  agent.reply("Fine.");
  expect(await agent.helpers(["One"])).toMatchObject({ status: "succeeded" });
  await expect
    .poll(() => alertsOf(agent))
    .toMatchObject([{ deliveries: [{ status: "pending" }, { status: "delivered" }] }]);
  expect(dead.hits).toMatchObject([{ aborted: false }]);
  hang.open({});
});

test("a dead receiver shows in the list, and its secret URL does not", async () => {
  const ops = await holdfast.receiver(({ path }) => ({ status: 404, body: `Cannot POST ${path}` }));
  const url = await holdfast.secret(`${ops.url}/services/very-secret-path\n`);
  const agent = await holdfast.agent({ alerts: [{ url: url.ref, format: "slack" }] }, REFUSED);
  await agent.run();

  const delivery = {
    destination: `secret ${url.name}`,
    status: "retrying",
    answer: expect.stringContaining("HTTP 404"),
  };
  await expect.poll(() => alertsOf(agent)).toMatchObject([{ deliveries: [delivery] }]);
  expect(ops.hits[0].path).toBe("/services/very-secret-path");
  expect(JSON.stringify(await alertsOf(agent)) + holdfast.log()).not.toContain("very-secret-path");
});

test("deleting an agent erases its alerts, and a new agent of that name starts afresh", async () => {
  const [old, fresh] = [await holdfast.receiver({ status: 500 }), await holdfast.receiver()];
  const agent = await holdfast.agent({ alerts: [{ url: old.url }] }, REFUSED);
  await agent.run();
  await expect.poll(() => alertsOf(agent)).toMatchObject([{ deliveries: [{ status: "retrying" }] }]);

  await holdfast.http.delete(`/v1/agents/${agent.name}`);
  await expect.poll(() => alertsOf(agent)).toEqual([]);
  await agent.configure({ alerts: [{ url: fresh.url }] });
  const run = await agent.run();
  await expect
    .poll(() => alertsOf(agent))
    .toMatchObject([{ run_id: run.id, count: 1, deliveries: [{ status: "delivered" }] }]);
});

test.each([
  [{ url: "https://ops.example.com", events: ["run.faild"] }, "run.failed"],
  [{ url: "https://ops.example.com", events: [] }, "at least one"],
  [{ url: "ops.example.com/hook" }, "whole URL"],
  [{ url: "https://me:word@ops.example.com" }, "password"],
  [{ url: "${secret.SLACK_URL}" }, "secrets.NAME"],
  [{ url: "https://ops.example.com/{{trigger.id}}" }, "braces"],
  [{ url: "https://ops.example.com", secret: "${secrets.KEY}" }, "secret's name"],
  [{ url: "https://ops.example.com", format: "discord" }, "slack"],
])("%j is refused at commit and in the settings", async (destination, remedy) => {
  const files = { "agent.yaml": `model: claude-haiku-4-5\nalerts:\n  - ${JSON.stringify(destination)}\n` };
  const commit = await holdfast.http.post("/v1/agents/never-made/commits", { files });
  expect(commit.body.error.details).toMatchObject([{ line: 3, message: expect.stringContaining(remedy) }]);

  const patch = await holdfast.http.patch("/v1/settings", { alerts: [destination] });
  expect(patch.body.error).toMatchObject({ code: "invalid_request", message: expect.stringContaining(remedy) });
});
