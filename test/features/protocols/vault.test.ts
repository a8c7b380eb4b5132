import { expect, test } from "vitest";
import { refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;
const work = { work_item: "Go." };
const call = ({ name }, body = work, options = {}) => http.post(`/agents/${name}/call`, body, options);
const reply = (status, word) => ({ status, body: { status: word } });

test("a call waits for a busy agent, and its key is in flight and then deduped", async () => {
  const model = gate();
  const agent = await holdfast.agent({}, { text: "Hi.", hold: model.wait(), usage: { fresh: 1200, output: 30 } });
  const keyed = () =>
    call(agent, { ...work, max_tokens: 300, temperature: null }, { headers: { "idempotency-key": "k" } });
  const first = keyed();
  await agent.called();
  const second = call(agent);
  expect(await keyed()).toMatchObject(reply(409, "in_flight"));
  model.open();

  const { body } = await first;
  expect(body).toMatchObject({ status: "ok", output: "Hi.", input_tokens: 1200, output_tokens: 30 });
  expect(await second).toMatchObject(reply(200, "ok"));
  expect(body.cost_usd).toBe(agent.billUsd() / 2);
  const repeat = (await keyed()).body;
  expect(repeat).toMatchObject({ status: "deduped", replayed_run_id: body.run_id });
  expect((await http.get(repeat.result_ref)).body.output).toBe("Hi.");
  expect(agent.calls).toMatchObject([{ limit: 300 }, {}]);
});

test("each refusal has the format's status, and calls no model", async () => {
  const agent = await holdfast.agent({ budget: { daily_usd: 0.000001 } });
  expect(await call(agent)).toMatchObject(reply(402, "skipped"));
  for (const body of [{}, "{", { ...work, critical: true }, { ...work, temperature: 1.5 }])
    expect(await call(agent, body)).toMatchObject(reply(422, "invalid"));
  expect((await call(agent, { work_item: "x".repeat(2 ** 20) })).status).toBe(413);
  expect((await call({ name: "..%2Fother" })).status).toBe(400);
  expect((await call({ name: "nobody" })).status).toBe(404);
  await http.post(`/v1/agents/${agent.name}/pause`);
  expect(await call(agent)).toMatchObject(reply(503, "lock_busy"));
  expect(agent.calls).toEqual([]);
});

test("a run that fails is a 500, and one that waits for a person is in flight", async () => {
  const [failing, { agent }] = await Promise.all([
    holdfast.agent({}, { error: { status: 400 } }),
    refundAgent(holdfast),
  ]);
  expect(await call(failing)).toMatchObject({ status: 500, body: { error: { code: "provider_error" } } });
  expect(await call(agent)).toMatchObject({ status: 409, body: { error: { code: "approval_required" } } });
});

test("an agent is degraded if the doctor finds a failure or it is paused", async () => {
  const agent = await holdfast.agent();
  const get = (route) => http.get(`/agents/${agent.name}/${route}`);
  expect(await get("healthz")).toMatchObject(reply(200, "ok"));
  await agent.configure({ delegates: ["nobody"] });
  await http.post(`/v1/agents/${agent.name}/pause`);
  expect(await get("healthz")).toMatchObject({
    status: 503,
    body: { status: "degraded", failing: ["delegates", "paused"] },
  });
  expect(await get("doctor")).toMatchObject(reply(200, "fail"));
});

test("a token lists and calls only its own agents, and only with the scope", async () => {
  const [own, other] = await Promise.all([holdfast.agent(), holdfast.agent()]);
  const [confined, reader] = await Promise.all([holdfast.token(["read", "run"], [own.name]), holdfast.token(["read"])]);
  await expect.poll(async () => (await confined.http.get("/agents")).body).toEqual({ agents: [own.name] });
  expect((await call(other, work, confined)).status).toBe(403);
  for (const route of ["healthz", "doctor"])
    expect((await confined.http.get(`/agents/${other.name}/${route}`)).status).toBe(403);
  expect((await call(own, work, reader)).status).toBe(403);
  expect((await http.get("/agents", { token: null })).status).toBe(401);
});
