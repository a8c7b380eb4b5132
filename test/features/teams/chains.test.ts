import { expect, test } from "vitest";
import { never, sharedHoldfast } from "../../support/holdfast.ts";
import { calling, expensive, relaying } from "../../support/replies.ts";
import { agents, makeTeam, passingOn, receivedIn, sending } from "./support.ts";

const holdfast = await sharedHoldfast();

const COLOURS = ["red", "green", "blue"];
const billOf = (members) => members.reduce((sum, member) => sum + member.bill(), 0) / 1e9;

/** A wakes B wakes C wakes A. */
async function talkInRing(limits) {
  const next = (seat) => COLOURS[(seat + 1) % 3];
  const receiver = await holdfast.receiver();
  const config = { max_output_tokens: 1000, alerts: [{ url: receiver.url, events: ["chain.stopped"] }] };
  const ring = await Promise.all(COLOURS.map((_, seat) => holdfast.agent(config, passingOn(next(seat)))));
  const members = ring.map((agent, seat) => [agent, { listen: [COLOURS[seat]], can_send: [next(seat)] }]);
  const team = await makeTeam(holdfast, COLOURS, members, limits);
  const first = await team.post("red");
  await team.settled();
  return { ring, team, receiver, chain: await team.chain(first) };
}

test("agents in a ring stop at max_hops, and the log and an alert say so", async () => {
  const { ring, team, chain, receiver } = await talkInRing({ max_hops: 4 });
  expect(team.created.warnings).toEqual([expect.stringContaining("There is a cycle")]);
  expect(ring.map(({ calls }) => calls.length)).toEqual([4, 2, 2]);
  expect(ring[0].calls[3].results.at(-1)).toMatch(/^hop_limit/);
  expect(chain).toMatchObject({ status: "stopped", error: { code: "hop_limit" }, hops: 4, cost_usd: billOf(ring) });
  expect(chain.runs.map(({ caused_by }) => caused_by)).toEqual([null, ...chain.runs.slice(0, 3).map(({ id }) => id)]);
  for (const channel of ["red", "green"])
    expect((await team.log(channel)).at(-1)).toMatchObject({
      kind: "notice",
      content: expect.stringMatching(/^hop_limit/),
    });
  await expect.poll(() => receiver.hits).toMatchObject([{ body: { data: { chain_id: chain.id, code: "hop_limit" } } }]);
});

test("agents in a ring stop at per_chain_usd", async () => {
  const { ring, team, chain } = await talkInRing({ max_hops: 100, per_chain_usd: 0.04 });
  expect(chain).toMatchObject({ status: "stopped", error: { code: "budget_exceeded" }, cost_usd: billOf(ring) });
  expect(billOf(ring)).toBeGreaterThan(0.02);
  expect(billOf(ring)).toBeLessThanOrEqual(0.04);
  expect((await team.log("red")).at(-1).content).toMatch(/^budget_exceeded.*per_chain_usd/);
});

test("under fan-out a chain keeps to its dollars and its runs, and the next post has its own", async () => {
  const crowd = await agents(holdfast, 6, { max_output_tokens: 2000 }, expensive);
  const members = crowd.map((agent) => [agent, { listen: ["all"] }]);
  const team = await makeTeam(holdfast, ["all"], members, { per_chain_usd: 0.03 });
  const first = await team.post("all");
  await team.settled();
  expect(billOf(crowd)).toBeGreaterThan(0.015);
  expect(billOf(crowd)).toBeLessThanOrEqual(0.03);
  expect((await team.chain(first)).error.code).toBe("budget_exceeded");

  await holdfast.http.put(team.path, { ...team.definition, per_chain_usd: 5, max_runs: 2 });
  const second = await team.post("all", "Second");
  await team.settled();
  expect(crowd.flatMap(({ calls }) => calls).filter(({ input }) => input.includes("Second"))).toHaveLength(2);
  expect(await team.chain(second)).toMatchObject({ run_count: 2, error: { code: "run_limit" } });
});

test("two members wired to each other stop too", async () => {
  const [ping, pong] = await agents(holdfast, 2);
  const members = [
    [ping, { output_wiring: [pong.name] }],
    [pong, { output_wiring: [ping.name] }],
  ];
  const team = await makeTeam(holdfast, [], members, { max_hops: 3 });
  const first = await team.post(ping.name);
  await team.settled();
  expect([ping.calls.length, pong.calls.length, (await team.chain(first)).error.code]).toEqual([2, 1, "hop_limit"]);
});

test("a chain follows a delegate and its timers, which cannot outrun max_hops", async () => {
  const snooze = ({ turn }) => (turn === 0 ? calling("set_timer", { input: "Again.", in_s: 1 }) : "Later.");
  const outsider = await holdfast.agent({ tools: ["set_timer"], timers: { min_delay_s: 1 } }, snooze);
  const member = await holdfast.agent(
    { delegates: [outsider.name] },
    relaying("delegate", { agent: outsider.name, input: "Go." }),
  );
  const team = await makeTeam(holdfast, [], [[member]], { max_hops: 2 });
  const first = await team.post(member.name);

  await expect
    .poll(() => team.chain(first))
    .toMatchObject({
      error: { code: "hop_limit" },
      runs: [
        { trigger: "channel", hop: 1 },
        { trigger: "delegate", hop: 1, member: null },
        { trigger: "timer", hop: 2, status: "succeeded" },
        { trigger: "timer", hop: 3, status: "failed" },
      ],
    });
  expect(outsider.calls).toHaveLength(4);
  expect((await team.chain(first)).cost_usd).toBe(billOf([member, outsider]));
});

test("one call cancels a chain's runs, waiting messages and timers, and no other chain's", async () => {
  const sleeper = await holdfast.agent({ tools: ["set_timer"], timers: { min_delay_s: 1 } }, ({ turn }) =>
    turn === 0 ? calling("set_timer", { input: "Wake.", in_s: 2 }) : { hold: never },
  );
  const late = await holdfast.agent();
  const team = await makeTeam(
    holdfast,
    ["all"],
    [
      [sleeper, { listen: ["all"] }],
      [late, { listen: ["all"] }],
    ],
  );
  await team.change({ action: "stop_member", member: late.name });
  const doomed = await team.post("all", "Doomed");
  await team.post(late.name, "Spared");
  await sleeper.called(2);

  expect((await holdfast.http.post(`${team.path}/chains/${doomed.chain_id}/cancel`)).body.status).toBe("cancelled");
  await team.change({ action: "start_member", member: late.name });
  await expect
    .poll(async () => (await team.chain(doomed)).runs)
    .toMatchObject([
      { trigger: "channel", status: "cancelled" },
      { trigger: "timer", status: "cancelled" },
    ]);
  await team.settled();
  expect(sleeper.calls).toHaveLength(2);
  expect(late.calls.map(receivedIn)).toEqual([["Spared"]]);
});

test("a batch that its first message's chain keeps from the model loses no other chain's message", async () => {
  const reader = await holdfast.agent();
  const team = await makeTeam(holdfast, [], [[reader, { batch: true }]], { per_chain_usd: 0 });
  await team.change({ action: "stop_member", member: reader.name });
  await team.post(reader.name, "Penniless");
  await holdfast.http.put(team.path, { ...team.definition, per_chain_usd: 1 });
  await team.post(reader.name, "Funded");
  await team.change({ action: "start_member", member: reader.name });
  await team.settled();
  expect(reader.calls.map(receivedIn)).toEqual([["Funded"]]);
});

test("a link carries messages and their chain to another team, and each keeps its log when they are unlinked", async () => {
  const [here, there] = await agents(holdfast, 2);
  here.reply(sending("out", "Ping"));
  there.reply(sending("in", "Pong"));
  const home = await makeTeam(holdfast, ["out"], [[here, { listen: ["out"], can_send: ["out"] }]], { max_hops: 3 });
  const away = await makeTeam(holdfast, ["in"], [[there, { listen: ["in"], can_send: ["in"] }]]);
  await expect(home.change({ action: "link", channel: "out", to: `${away.name}/inn` })).rejects.toThrow("`inn`");
  await home.change({ action: "link", channel: "out", to: `${away.name}/in` });
  const first = await home.post(here.name);

  await expect.poll(async () => (await away.log("in")).map(({ kind }) => kind)).toEqual(["send", "send", "notice"]);
  await home.settled();
  expect((await away.log("in"))[0]).toMatchObject({ content: "Ping", from_team: home.name, chain_id: first.chain_id });
  expect(await away.chain(first)).toMatchObject({ team: home.name, run_count: 3, cost_usd: billOf([here, there]) });

  await away.change({ action: "unlink", channel: "in", to: `${home.name}/out` });
  expect((await home.read()).channels[0].links).toEqual([]);
  here.reply("OK.");
  await home.post("out", "Ours alone");
  await home.settled();
  expect([(await home.log("out")).length, (await away.log("in")).length]).toEqual([4, 3]);
});
