import { expect, test } from "vitest";
import { RingIndex } from "../../../src/features/deliveries/ring-index.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";
import { hookedAgent, newKey, refusal, SCHEMES } from "./sender.ts";

const holdfast = await sharedHoldfast();

test("a flood is refused past max_queued while the model is still silent, and all that was accepted runs", async () => {
  const silence = gate();
  const agent = await hookedAgent(holdfast, { max_queued: 5 }, {}, () => silence.wait().then(() => "OK."));
  const flood = await Promise.all(Array.from({ length: 12 }, () => agent.sign()));
  const replies = await Promise.all(flood.map(agent.post));

  const accepted = replies.filter(({ status }) => status === 202);
  const refused = replies.filter(({ status }) => status !== 202);
  expect(refused).toMatchObject(Array(7).fill(refusal(429, "too_many_queued")));
  expect((await agent.post(flood[replies.indexOf(accepted[0])])).body).toEqual(accepted[0].body);
  const owners = await agent.start();

  silence.open();
  const runs = await Promise.all([...accepted.map(({ body }) => body.run_id), owners].map(holdfast.ended));
  expect(runs).toMatchObject(Array(6).fill({ status: "succeeded" }));
  expect((await agent.post(flood[replies.indexOf(refused[0])])).status).toBe(202);
});

test("an ignored delivery can be replayed once `when` is fixed, and its redelivery then gives that run", async () => {
  const agent = await hookedAgent(holdfast, { when: { "trigger.action": "opend" } });
  const delivery = await agent.sign({ action: "opened" }, { headers: { authorization: "Basic hush", cookie: "a=b" } });
  await agent.post(delivery);
  const [ignored] = await agent.deliveries();
  expect(ignored).toMatchObject({ source: "events", outcome: "ignored", verified: true, replayable: true });
  const { body: kept } = await holdfast.http.get(`${agent.api}/deliveries/${ignored.id}`);
  expect(kept.body).toBe(delivery.text);
  expect(Object.keys(kept.headers).sort()).toEqual(["content-type", "user-agent", "webhook-id", "webhook-timestamp"]);

  await agent.changeHook({ when: { "trigger.action": "opened" } });
  const { body: replayed } = await agent.replay(ignored);
  expect(await holdfast.ended(replayed.run_id)).toMatchObject({ status: "succeeded", input: delivery.text });
  expect((await agent.post(delivery)).body).toEqual(replayed);
  expect(await agent.deliveries()).toMatchObject([{ outcome: "duplicate" }, { replay_of: ignored.id }, ignored]);

  const { body: again } = await agent.replay(ignored);
  expect((await holdfast.ended(again.run_id)).id).not.toBe(replayed.run_id);
});

test("replay needs a delivery that was signed, and a token that may run that agent", async () => {
  const agent = await hookedAgent(holdfast);
  await agent.runOf();
  await agent.deliver({}, { keys: [newKey()] });
  const [unsigned, signed] = await agent.deliveries();
  expect(await agent.replay(unsigned)).toMatchObject(refusal(409, "conflict"));
  expect(await agent.replay({ id: "unknown" })).toMatchObject(refusal(404, "not_found"));

  for (const { http } of [await holdfast.token(["read"]), await holdfast.token(["run"], ["another"])])
    expect((await http.post(`${agent.api}/deliveries/${signed.id}/replay`)).status).toBe(403);
});

test("unverified senders cannot push a verified delivery out of the log, nor write to it without bound", () => {
  const ring = new RingIndex([]);
  const verified = Array.from({ length: 201 }, () => ring.take("verified", 0));
  const noise = Array.from({ length: 1000 }, (_, index) => ring.take("noise", index * 100)).filter(Boolean);
  const positionsOf = (entries) => new Set(entries.map(({ position }) => position));

  expect(positionsOf(verified).size).toBe(200);
  expect(positionsOf(verified).isDisjointFrom(positionsOf(noise))).toBe(true);
  expect(noise).toHaveLength(100);
  expect(new RingIndex([...verified.slice(1), ...noise.slice(50)]).take("verified", 0)).toEqual(
    ring.take("verified", 0),
  );
});

test("a run's answer goes to the webhook's destination, once however often it is delivered", async () => {
  const receiver = await holdfast.receiver();
  const agent = await hookedAgent(holdfast, { deliver: { url: receiver.url, format: "slack" } }, {}, "All is well.");
  const delivery = await agent.sign();
  await Promise.all([agent.post(delivery), agent.post(delivery)]);
  await expect.poll(() => receiver.hits).toMatchObject([{ body: { text: expect.stringContaining("All is well.") } }]);
});

test("deleting an agent erases its deliveries", async () => {
  const agent = await hookedAgent(holdfast);
  const delivery = await agent.sign();
  const { body: before } = await agent.post(delivery);
  await holdfast.http.delete(agent.api);
  expect(await agent.post(delivery)).toMatchObject(refusal(404, "not_found"));

  await agent.configure({});
  expect(await agent.deliveries()).toEqual([]);
  expect((await holdfast.ended((await agent.post(delivery)).body.run_id)).id).not.toBe(before.run_id);
});

test.each(SCHEMES)("`holdfast webhook send` signs a sample as %s does", async (scheme) => {
  const agent = await hookedAgent(holdfast, { scheme });
  const sent = await holdfast.cli(["webhook", "send", agent.name, "events", "--json"], { stdin: agent.secret.value });
  expect((await holdfast.ended(JSON.parse(sent.stdout).run_id)).input).toContain("A sample event.");
});

test("the command sends a file, lists what came of it, shows it and replays it", async () => {
  const agent = await hookedAgent(holdfast, { scheme: "github", when: { "headers.x-github-event": "issues" } });
  const webhook = (args, secret = agent.secret.value) =>
    holdfast.cli(["webhook", args[0], agent.name, ...args.slice(1)], {
      env: { HOLDFAST_WEBHOOK_SECRET: secret },
      stdin: '{"title": "Déjà vu"}',
    });

  const [wrong, ignored, listed] = await Promise.all([
    webhook(["send", "events"], "wrong"),
    webhook(["send", "events", "-", "-H", "X-GitHub-Event: push"]),
    webhook(["list"]),
  ]);
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining("signature does not match") });
  expect(ignored.stdout).toContain('No run was started. headers.x-github-event is "push"');
  expect(listed.stdout).toContain(`/hooks/${agent.name}/events`);

  await agent.changeHook({ when: undefined });
  const [{ id }] = await agent.deliveries("outcome=ignored");
  const [log, shown, replayed] = await Promise.all(
    [["deliveries"], ["show", id], ["replay", id]].map((args) => webhook(args)),
  );
  expect(log.stdout).toMatch(new RegExp(`${id}.*ignored`));
  expect(shown.stdout).toContain("Déjà vu");
  expect(replayed.stdout).toContain(`Accepted as run ${agent.name}.`);
});
