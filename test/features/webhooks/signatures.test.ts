import { randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { FORM, hookedAgent, newKey, refusal, SCHEMES } from "./sender.ts";

const holdfast = await sharedHoldfast();

test.each(SCHEMES)("%s: only a fresh signature over the very bytes starts a run", async (scheme) => {
  const agent = await hookedAgent(holdfast, { scheme });
  const good = await agent.sign({ title: "Café ☕" }, { ageS: 250 });
  const mangled = Object.entries(good.headers).map(([name, value]) => [name, value.slice(0, -12)]);
  const flawed = [
    await agent.sign({}, { keys: [newKey()] }),
    { ...good, text: JSON.stringify(JSON.parse(good.text)) },
    { ...good, headers: {} },
    { ...good, headers: Object.fromEntries(mangled) },
    ...(scheme === "github" ? [] : [await agent.sign({}, { ageS: 350 }), await agent.sign({}, { ageS: -350 })]),
  ];
  for (const delivery of flawed) expect(await agent.post(delivery)).toMatchObject(refusal(401, "unauthorized"));

  const { status, body } = await agent.post(good);
  expect(status).toBe(202);
  expect(await holdfast.ended(body.run_id)).toMatchObject({ trigger: "webhook", input: good.text });
  expect(agent.calls).toHaveLength(1);
  expect(await agent.deliveries("outcome=refused")).toMatchObject(
    flawed.map(() => ({ verified: false, replayable: false, reason: expect.stringContaining("ign") })),
  );
});

test.each(SCHEMES)("%s: both keys work during a rotation, and the old one not after it", async (scheme) => {
  const old = await holdfast.secret(newKey());
  const agent = await hookedAgent(holdfast, { scheme, previous_secret: old.name });
  const statusWith = async (...keys) => (await agent.deliver({}, { keys })).status;

  expect([await statusWith(old.value), await statusWith(agent.secret.value)]).toEqual([202, 202]);
  await agent.changeHook({ previous_secret: undefined });
  expect([await statusWith(old.value), await statusWith(old.value, agent.secret.value)]).toEqual([401, 202]);
});

test.each(SCHEMES)("%s: a second try gives the same run, though it is signed anew", async (scheme) => {
  const agent = await hookedAgent(holdfast, { scheme });
  const id = randomUUID();
  const { id: runId } = await agent.runOf({}, { id, ageS: 60 });
  const again = await agent.deliver(scheme === "github" ? {} : { attempt: 2 }, { id });
  expect(again).toMatchObject({ status: 202, body: { run_id: runId } });
  expect((await agent.runOf()).id).not.toBe(runId);
});

test("GitHub's unsigned delivery id cannot make an old body new", async () => {
  const agent = await hookedAgent(holdfast, { scheme: "github" });
  const { id } = await agent.runOf('{"action":"opened"}');
  expect((await agent.deliver('{"action":"opened"}')).body.run_id).toBe(id);
});

test("each sender's handshake is answered, if it is signed, and starts nothing", async () => {
  const [standard, github, slack] = await Promise.all(
    ["standard", "github", "slack"].map((scheme) => hookedAgent(holdfast, { scheme })),
  );
  const nothing = { status: 200, body: { run_id: null } };

  const greeted = await standard.deliver({}, { headers: { "webhook-challenge": "abc" } });
  expect(greeted).toMatchObject(nothing);
  const response = greeted.headers.get("webhook-challenge-response");
  expect(() => new Webhook(standard.secret.value).verifyEndpointVerificationResponse("abc", response)).not.toThrow();

  expect(await github.deliver({ zen: "Be brief." }, { headers: { "x-github-event": "ping" } })).toMatchObject(nothing);

  const verification = { type: "url_verification", challenge: "xyz" };
  expect(await slack.deliver(verification)).toMatchObject({ status: 200, body: { challenge: "xyz" } });
  expect(await slack.deliver(verification, { keys: [newKey()] })).toMatchObject(refusal(401, "unauthorized"));
  expect(await slack.deliver("ssl_check=1", { headers: FORM })).toMatchObject(nothing);
});

test("a webhook whose secret is not set, or is no key, takes nothing and says so to its owner", async () => {
  const agent = await hookedAgent(holdfast, { secret: "NOT_SET_ANYWHERE" });
  expect(await agent.deliver()).toMatchObject(refusal(503, "not_configured"));
  expect((await agent.deliveries())[0].reason).toContain("holdfast secrets set NOT_SET_ANYWHERE");
  expect((await holdfast.http.get(`${agent.api}/webhooks`)).body.items).toMatchObject([{ ready: false }]);

  await agent.changeHook({ secret: (await holdfast.secret("not base64!")).name });
  expect(await agent.deliver()).toMatchObject(refusal(503, "not_configured"));
  expect((await agent.deliveries())[0].reason).toContain("not a Standard Webhooks key");
});

test("an agent or a webhook that does not exist is not found", async () => {
  const agent = await hookedAgent(holdfast);
  for (const path of ["nobody-here/events", `${agent.name}/other`, `${agent.name}/constructor`])
    expect(await holdfast.http.post(`/hooks/${path}`, {}, { token: null })).toMatchObject(refusal(404, "not_found"));
});
