import { expect, test } from "vitest";
import { signatureHeaders } from "../../../src/core/tools/signature.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();

const REFUSED = { error: { status: 400 } };
const alertsOf = async ({ name }, query = "") =>
  (await holdfast.http.get(`/v1/alerts?agent=${name}${query}`)).body.items;

async function failingAgent() {
  const agent = await holdfast.agent({}, REFUSED);
  await agent.run();
  await expect.poll(() => alertsOf(agent)).toHaveLength(1);
  const [{ id }] = await alertsOf(agent);
  return { agent, id };
}

/** Starts a run from a webhook whose answer goes to `deliver`. */
async function deliverAnswer(deliver, output) {
  const key = await holdfast.secret(`whsec_${btoa("a key for this test")}`);
  const agent = await holdfast.agent({ webhooks: { in: { scheme: "standard", secret: key.name, deliver } } }, output);
  const headers = signatureHeaders({ id: "msg_1", body: "{}", key: key.value, now: Date.now() });
  const response = await fetch(`${holdfast.url}/hooks/${agent.name}/in`, { method: "POST", headers, body: "{}" });
  const reply = await response.json();
  expect(reply).toEqual({ run_id: expect.any(String) });
  return { agent, ...reply };
}

test("an acknowledged alert needs attention again when its problem comes back, unless it is snoozed", async () => {
  const { agent, id } = await failingAgent();
  const { body } = await holdfast.http.post(`/v1/alerts/${id}/acknowledge`);
  expect(body).toMatchObject({ needs_attention: false, acknowledged_at: expect.any(String) });
  expect(await alertsOf(agent, "&needs_attention=true")).toEqual([]);

  await agent.run();
  await expect.poll(() => alertsOf(agent, "&needs_attention=true")).toMatchObject([{ id, count: 2 }]);

  const snoozed = await holdfast.cli(["alerts", "snooze", id, "--for", "8h", "--json"]);
  expect(Date.parse(JSON.parse(snoozed.stdout).snoozed_until) - Date.now()).toBeGreaterThan(7.9 * 3_600_000);
  await agent.run();
  await expect.poll(() => alertsOf(agent)).toMatchObject([{ count: 3, needs_attention: false }]);

  const woken = await holdfast.http.post(`/v1/alerts/${id}/snooze`, { duration_s: 0 });
  expect(woken.body).toMatchObject({ needs_attention: true, snoozed_until: null });
});

test("a token sees and silences only what it may", async () => {
  const { agent, id } = await failingAgent();
  const [reader, stranger] = [
    await holdfast.token(["read"]),
    await holdfast.token(["read", "write"], ["someone-else"]),
  ];

  expect((await reader.http.post(`/v1/alerts/${id}/acknowledge`)).status).toBe(403);
  expect((await stranger.http.get("/v1/alerts")).body.items).toEqual([]);
  expect((await stranger.http.post(`/v1/alerts/${id}/snooze`, { duration_s: 60 })).status).toBe(404);
  expect((await stranger.http.post("/v1/alerts/test", { agent: agent.name })).status).toBe(403);
  expect((await stranger.http.post("/v1/alerts/test", {})).status).toBe(403);
});

test.each([{ url: "${secrets.SLACK_URL}" }, { url: "https://ops.example.com", secret: "ALERT_KEY" }])(
  "only an admin may commit the destination %j",
  async (destination) => {
    const { http } = await holdfast.token(["write"]);
    const files = { "agent.yaml": JSON.stringify({ model: "claude-haiku-4-5", alerts: [destination] }) };
    expect((await http.post("/v1/agents/never-made/commits", { files })).status).toBe(403);
  },
);

test("the test command posts in each format, and says which destinations did not accept it", async () => {
  const ops = await holdfast.receiver(({ path }) =>
    path === "/moved" ? { status: 302, headers: { location: "/" } } : {},
  );
  const agent = await holdfast.agent({
    alerts: [
      { url: `${ops.url}/slack`, format: "slack", events: ["budget.warning"] },
      { url: `${ops.url}/telegram?chat_id=-42`, format: "telegram" },
      { url: `${ops.url}/text`, format: "text" },
      { url: `${ops.url}/moved` },
      { url: "${secrets.NEVER_SET}" },
    ],
  });
  const { stdout, code } = await holdfast.cli(["alerts", "test", agent.name, "--json"]);

  const failed = (why) => ({ ok: false, answer: expect.stringContaining(why) });
  const ok = { ok: true };
  expect(JSON.parse(stdout).items).toMatchObject([ok, ok, ok, failed("redirect"), failed("NEVER_SET is not set")]);
  expect(code).toBe(1);
  const text = expect.stringContaining("This is a test");
  expect(Object.fromEntries(ops.hits.map(({ path, body }) => [path, body]))).toMatchObject({
    "/slack": { text },
    "/telegram": { chat_id: "-42", text },
    "/text": text,
    "/moved": { type: "alert.test" },
  });
  expect((await holdfast.http.post("/v1/alerts/test", { agent: "never-made" })).status).toBe(404);
});

test("a long answer reaches Slack in order, and mentions nobody", async () => {
  const slack = await holdfast.receiver();
  await deliverAnswer({ url: slack.url, format: "slack" }, `<!channel> ${"A quiet night. ".repeat(300)}The end.`);

  await expect
    .poll(() => slack.hits.map(({ body }) => body.text))
    .toEqual([
      expect.stringMatching(/^\(1\/2\) &lt;!channel&gt; A quiet/),
      expect.stringMatching(/^\(2\/2\) .*The end\.$/),
    ]);
});

test("an answer that its receiver refuses raises an alert", async () => {
  const gone = await holdfast.receiver({ status: 410 });
  const { agent, run_id } = await deliverAnswer({ url: gone.url }, "All is well.");

  await expect.poll(() => alertsOf(agent)).toMatchObject([{ type: "delivery.failed", run_id }]);
  expect(gone.hits).toMatchObject([
    { body: { type: "run.succeeded", data: { run_id, origin: "in", output: "All is well." } } },
  ]);
});

test("a schedule's answer reaches its destination with no tool", async () => {
  const chat = await holdfast.receiver();
  const morning = { at: "2099-01-01T07:00:00Z", input: "Summarise.", deliver: { url: chat.url, format: "text" } };
  const agent = await holdfast.agent({ schedules: { morning } }, "A quiet night.");
  await holdfast.http.post(`/v1/agents/${agent.name}/schedules/morning/run`);
  await expect.poll(() => chat.hits).toMatchObject([{ text: "A quiet night." }]);
});

test("an approval's alert needs attention only while the approval is pending", async () => {
  const call = { name: "write_file", input: { path: "workspace/a.md", content: "A" } };
  const agent = await holdfast.agent({ permission_mode: "safe" }, { calls: [call] });
  const run = await agent.run();
  await expect.poll(() => alertsOf(agent, "&needs_attention=true")).toMatchObject([{ type: "approval.requested" }]);

  await holdfast.cancel(run);
  await expect.poll(() => alertsOf(agent)).toMatchObject([{ type: "approval.requested", needs_attention: false }]);
  expect(await alertsOf(agent, "&needs_attention=true")).toEqual([]);
});

test("a destination that is removed gets none of the alerts and answers that waited for it", async () => {
  const wrong = await holdfast.receiver({ status: 503 });
  const tick = { every: "366d", deliver: { url: `${wrong.url}/answers` } };
  const config = { alerts: [{ url: `${wrong.url}/alerts`, events: ["run.failed"] }], schedules: { tick } };
  const agent = await holdfast.agent(config, "Private.");
  await holdfast.http.post(`/v1/agents/${agent.name}/schedules/tick/run`);
  agent.reply({ error: { status: 400 } });
  await agent.run();
  await expect.poll(() => new Set(wrong.hits.map(({ path }) => path)).size).toBe(2);

  await agent.configure({ alerts: [], schedules: {} });
  const removed = expect.stringContaining("was removed");
  const alertsOf = (type) => holdfast.list(`/v1/alerts?agent=${agent.name}&type=${type}`);
  await expect
    .poll(() => alertsOf("run.failed"))
    .toMatchObject([{ deliveries: [{ status: "failed", answer: removed }] }]);
  await expect.poll(() => alertsOf("delivery.failed")).toMatchObject([{ message: removed }]);
});
