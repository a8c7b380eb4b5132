import { expect, onTestFinished, test } from "vitest";
import { followFeed } from "../../../src/sdk/client/feed.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";
import { agents, makeTeam, receivedIn, sending } from "./support.ts";

const holdfast = await sharedHoldfast();

test("each listener receives each message once, in order, in one session, and is told its role", async () => {
  const [one, two, deaf] = await agents(holdfast, 3);
  const listen = ["news"];
  const team = await makeTeam(holdfast, ["news"], [[one, { listen }], [two, { listen }], [deaf]]);
  for (const text of ["1", "2", "3"]) await team.post("news", text);
  await team.settled();

  for (const { calls } of [one, two]) expect(calls.map(receivedIn)).toEqual([["1"], ["2"], ["3"]]);
  expect(deaf.calls).toEqual([]);
  expect(one.calls[2].messages).toHaveLength(5);
  expect(one.calls[0].system).toMatch(new RegExp(`You are ${one.name} in the team ${team.name}[^]*- news`));
});

test("a send needs an edge and never wakes its sender, and the root receives everything", async () => {
  const [clerk, peer, boss] = await agents(holdfast, 3);
  const members = [[clerk, { listen: ["floor"], can_send: ["floor"] }], [peer]];
  const team = await makeTeam(holdfast, ["floor"], members, { root: boss.name });
  for (const channel of ["floor", peer.name, "report_to_root"]) {
    clerk.reply(sending(channel, `For ${channel}`));
    await team.post(clerk.name);
    await team.settled();
  }

  expect(clerk.calls).toHaveLength(6);
  expect(clerk.calls[3].results.at(-1)).toMatch(/^denied.*no send edge.*floor, report_to_root/);
  expect(peer.calls).toEqual([]);
  expect(boss.calls.flatMap(receivedIn)).toEqual(["Go.", "For floor", "Go.", "Go.", "For report_to_root"]);
  expect(await team.log("floor")).toMatchObject([{ kind: "send", sender: clerk.name, hop: 2 }]);
});

test("a stopped member gets its messages when it starts, in one run if it takes batches", async () => {
  const [single, batcher] = await agents(holdfast, 2);
  const listen = ["news"];
  const team = await makeTeam(
    holdfast,
    ["news"],
    [
      [single, { listen }],
      [batcher, { listen, batch: true }],
    ],
  );
  const all = (action) => team.change(...[single, batcher].map(({ name }) => ({ action, member: name })));
  await all("stop_member");
  for (const text of ["1", "2"]) await team.post("news", text);
  expect((await team.read()).members).toMatchObject(Array(2).fill({ state: "stopped", waiting: 2 }));

  await all("start_member");
  await team.settled();
  expect(single.calls.map(receivedIn)).toEqual([["1"], ["2"]]);
  expect(batcher.calls.map(receivedIn)).toEqual([["1", "2"]]);
});

test("a wire passes on a successful answer that meets its condition, through its template", async () => {
  const judge = await holdfast.agent({ output_schema: { type: "object" } });
  const next = await holdfast.agent();
  const wire = { to: next.name, template: "{{member}} likes {{json.title}}", when: { "json.score": { above: 5 } } };
  const team = await makeTeam(holdfast, [], [[judge, { output_wiring: [wire] }], [next]]);
  for (const reply of ['{"score": 2}', { error: { status: 400 } }, '{"score": 9, "title": "{{output}}"}']) {
    judge.reply(reply);
    await team.post(judge.name);
    await team.settled();
  }
  expect(next.calls.map(receivedIn)).toEqual([[`${judge.name} likes {{output}}`]]);
});

test("a member's run from outside the team begins a chain, and its wires carry the answer", async () => {
  const [scout, checker] = await agents(holdfast, 2, {}, "The harbour is shut.");
  const team = await makeTeam(holdfast, [], [[scout, { output_wiring: [checker.name] }], [checker]]);
  const run = await scout.run();
  expect(receivedIn(await checker.called())).toEqual(["The harbour is shut."]);
  const [message] = await team.log(checker.name);
  expect(await team.chain(message)).toMatchObject({ origin: "api", runs: [{ id: run.id }, { caused_by: run.id }] });
});

test("a post is refused with the cause, and a repeated key logs it once", async () => {
  const team = await makeTeam(holdfast, ["news"], []);
  const post = (channel, content, options?) =>
    holdfast.http.post(`${team.path}/channels/${channel}/messages`, { content }, options);
  expect((await post("nwes", "Hi")).body.error.message).toMatch(/no channel `nwes`.*`news`/);
  expect((await post("constructor", "Hi")).status).toBe(404);
  expect((await post("news", " \n")).status).toBe(400);
  expect((await post("news", "x".repeat(100_001))).status).toBe(400);
  expect((await post("news", "Hi", await holdfast.token(["read"]))).status).toBe(403);
  expect((await post("news", "Hi", await holdfast.token(["run"], ["other"]))).status).toBe(403);

  const keyed = { headers: { "idempotency-key": "once" } };
  const replies = [await post("news", "Hi", keyed), await post("news", "Hi", keyed), await post("news", "Ho", keyed)];
  expect(replies.map(({ status }) => status)).toEqual([202, 202, 409]);
  await post("news", "Again");
  const { body } = await holdfast.http.get(`${team.path}/channels/news/messages?limit=1`);
  const rest = await holdfast.list(`${team.path}/channels/news/messages?cursor=${body.next_cursor}`);
  expect([...body.items, ...rest].map(({ content }) => content)).toEqual(["Again", "Hi"]);
});

test("the feed filters by kind, team, agent and channel, and keeps a team's events from a confined token", async () => {
  const [one, two] = await agents(holdfast, 2);
  const team = await makeTeam(
    holdfast,
    ["a", "b"],
    [
      [one, { listen: ["a"] }],
      [two, { listen: ["b"] }],
    ],
  );
  async function listen(filter, token = holdfast.adminToken) {
    const [events, live] = [[], gate()];
    const onStatus = (status) => status === "live" && live.open();
    onTestFinished(followFeed({ url: holdfast.url, token, filter, onEvent: (event) => events.push(event), onStatus }));
    await live.wait();
    return events;
  }
  const inB = await listen({ team: team.name, channel: "b", kind: "channel,run.ended" });
  const ofOne = await listen({ agent: one.name, kind: "run.ended" });
  const changes = await listen({ team: team.name, kind: "team" });
  const confined = await listen({ kind: "channel,team,run.ended" }, (await holdfast.token(["read"], [two.name])).token);
  await team.change({ action: "create_channel", channel: "c" });
  await team.post("a");
  await team.post("b");

  await expect.poll(() => inB).toMatchObject([{ event: "channel.message" }, { event: "run.ended", agent: two.name }]);
  await expect.poll(() => ofOne).toMatchObject([{ team: team.name, channel: "a" }]);
  await expect.poll(() => confined).toMatchObject([{ event: "run.ended" }]);
  expect(changes).toMatchObject([{ event: "team.changed", data: { version: 2, added: ["c is a channel"] } }]);
});

test("a member's failed run is retried in its session and its chain, and feeds its wires", async () => {
  const [clerk, next] = await agents(holdfast, 2);
  clerk.reply({ error: { status: 400 } });
  const team = await makeTeam(holdfast, [], [[clerk, { output_wiring: [next.name] }], [next]]);
  const posted = await team.post(clerk.name);
  const runs = () => holdfast.list(`/v1/runs?agent=${clerk.name}`);
  await expect.poll(runs).toMatchObject([{ status: "failed" }]);
  clerk.reply("Drafted.");

  const retried = await holdfast.ended(await holdfast.client.retry((await runs())[0].id));
  expect(retried).toMatchObject({ status: "succeeded", trigger: "channel", session: `team:${team.name}` });
  await expect.poll(() => next.calls.map(receivedIn)).toEqual([["Drafted."]]);
  expect(await team.log(next.name)).toMatchObject([{ chain_id: posted.chain_id, hop: 2 }]);
  await team.settled();
  expect((await team.chain(posted)).runs).toMatchObject({ length: 3 });
});
