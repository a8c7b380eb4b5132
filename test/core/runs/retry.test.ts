import { expect, test } from "vitest";
import { hookedAgent } from "../../features/webhooks/sender.ts";
import { gate, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http, client } = holdfast;
const REFUSED = { error: { status: 400 } };
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const retried = async (run) => holdfast.ended(await client.retry(run.id));
const keyed = (key) => ({ headers: { "idempotency-key": key } });

test("a retry makes the same request to the model: its tools, instructions and attachments", async () => {
  const agent = await holdfast.agent();
  const attachments = [{ media_type: "image/png", base64: PNG }];
  const first = await agent.run("Look.", { tools: ["read_file"], instructions: "Be terse.", attachments });
  const second = await retried(first);
  expect(second).toMatchObject({ status: "succeeded", input: "Look.", retry_of: first.id });
  const [one, two] = agent.calls.map(({ body }) => body);
  expect([two.tools, two.system]).toEqual([one.tools, one.system]);
  expect(JSON.stringify(two.messages)).toContain(PNG);
});

test("a webhook's run stays untrusted, keeps its bound values, and goes to the webhook's present destination", async () => {
  const [toolServer, old, present] = await Promise.all([1, 2, 3].map(() => holdfast.receiver()));
  const reply = { url: toolServer.url, risk: "reversible_write", bind: { ticket: "{{trigger.id}}" } };
  const agent = await hookedAgent(holdfast, { deliver: { url: old.url } }, { http_tools: { reply } }, REFUSED);
  const failed = await holdfast.ended((await agent.deliver({ id: 17 })).body.run_id);
  await agent.changeHook({ deliver: { url: present.url } });
  agent.reply(turns({ calls: [{ name: "reply", input: {} }] }, "Replied."));

  expect(await retried(failed)).toMatchObject({ trigger: "webhook", output: "Replied." });
  expect(agent.calls[1].input).toContain("untrusted");
  expect(String(toolServer.hits[0].body.ticket)).toBe("17");
  await expect.poll(() => present.hits).toMatchObject([{ body: { data: { output: "Replied." } } }]);
  expect(old.hits).toEqual([]);
});

test("a schedule's retried run takes a slot and makes the schedule healthy", async () => {
  const agent = await holdfast.agent({ schedules: { tick: { every: "366d" } } }, sequence(REFUSED, "Done."));
  const path = `/v1/agents/${agent.name}/schedules`;
  const { stdout, code } = await holdfast.cli(["retry", (await http.post(`${path}/tick/run`)).body.id]);
  expect([stdout, code]).toEqual(["Done.\n", 0]);
  expect(await holdfast.list(path)).toMatchObject([{ health: "ok" }]);
  expect(await holdfast.list(`${path}/tick/slots`)).toMatchObject([
    { run_status: "succeeded" },
    { run_status: "failed" },
  ]);
});

test("an eval is retried as an eval, and its cases only with it", async () => {
  const agent = await holdfast.agent({}, "Hello.", {
    "evals/golden/happy/hi.md": "## Input\nHi\n## Assertions\ncontains: hello",
  });
  const first = (await http.post(`/v1/agents/${agent.name}/evals`)).body;
  expect((await http.get(`/v1/evals/${(await retried(first)).id}`)).body).toMatchObject({ ok: true, passed: 1 });
  await expect(client.retry(first.children[0].id)).rejects.toMatchObject({ details: { run_id: first.id } });
});

test("a retry needs an ended run, and the rights that starting it needed", async () => {
  const held = gate();
  const agent = await holdfast.agent({}, () => held.wait().then(() => "OK."));
  const running = await agent.start();
  await expect(client.retry(running.id)).rejects.toMatchObject({ code: "conflict" });
  held.open();

  const needMore = [await agent.run("Go.", { critical: true }), await agent.run("Go.", { commit: "head" })];
  await agent.configure({ max_steps: 3 });
  const runner = await holdfast.token(["run"]);
  for (const { id } of needMore) await expect(runner.client.retry(id)).rejects.toMatchObject({ code: "forbidden" });
  expect(await runner.client.retry(running.id)).toMatchObject({ replayed: false });
});

test("a repeated key retries, steers and replays once", async () => {
  const held = gate();
  const agent = await hookedAgent(holdfast, {}, {}, () => held.wait().then(() => "OK."));
  const id = (await agent.deliver({ id: 1 })).body.run_id;
  const steer = (input) => http.post(`/v1/runs/${id}/messages`, { input }, keyed("steer"));
  await steer("Shorter.");
  held.open();
  await holdfast.ended(id);
  expect(await steer("Shorter.")).toMatchObject({ status: 202, body: { steering: [{ input: "Shorter." }] } });
  expect((await steer("Longer.")).body.error.code).toBe("idempotency_mismatch");

  const [delivery] = await holdfast.list(`/v1/agents/${agent.name}/deliveries`);
  for (const path of [`/v1/runs/${id}/retry`, `/v1/agents/${agent.name}/deliveries/${delivery.id}/replay`]) {
    const post = () => http.post(path, {}, keyed(path)).then(({ body }) => body.id ?? body.run_id);
    const started = await post();
    expect([started === id, await post()]).toEqual([false, started]);
  }
});

test("a key whose run a cap skipped starts a run once there is room, but a webhook's delivery keeps its run", async () => {
  const agent = await hookedAgent(holdfast, {}, { budget: { daily_usd: 0 } });
  const post = async () => (await http.post(`/v1/agents/${agent.name}/runs`, { input: "Go." }, keyed("k"))).body;
  const deliver = async () => (await agent.deliver({ n: 1 }, { id: "same" })).body.run_id;
  expect((await post()).status).toBe("skipped");
  const skipped = await holdfast.ended(await deliver());

  await agent.configure({ budget: { daily_usd: 1 } });
  const run = await post();
  expect([run.status, (await post()).id, await deliver()]).toEqual(["succeeded", run.id, skipped.id]);
});
