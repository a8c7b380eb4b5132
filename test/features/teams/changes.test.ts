import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TeamDefinition } from "../../../src/contract/teams.ts";
import { fromDefinition, merged, withChange } from "../../../src/features/teams/changes.ts";
import { checkTopology } from "../../../src/features/teams/check.ts";
import { differences, NEW_MEMBER } from "../../../src/features/teams/topology.ts";
import { never, sharedHoldfast } from "../../support/holdfast.ts";
import { agents, makeTeam, receivedIn } from "./support.ts";

const holdfast = await sharedHoldfast();

const define = (definition) => fromDefinition(TeamDefinition.parse(definition));

test.for([
  [{ listen: ["nwes"] }, /members.ann.listen: there is no channel or member `nwes`; did you mean `news`/],
  [{ can_send: ["report_to_root"] }, /`report_to_root`/],
  [{ output_wiring: ["ghost"] }, /output_wiring.*`ghost`/],
  [{ output_wiring: ["ann"] }, /never receives its own messages/],
  [{ output_wiring: [{ to: "news", template: "{{outptu}}" }] }, /did you mean `output`/],
  [{ output_wiring: [{ to: "news", template: "{{output}" }] }, /braces/],
  [{ output_wiring: [{ to: "news", when: { verdict: "yes" } }] }, /cannot see `verdict`/],
  [{ worker_templates: ["bob"] }, /privileged/],
])("a member defined as %j is refused with the cause", ([ann, cause]) => {
  expect(() => define({ channels: { news: null }, members: { ann } })).toThrow(cause);
});

test("any changes leave a valid team, which the same definition then leaves as it is", async () => {
  const defined = define({
    channels: { a: {}, b: {} },
    members: { x: { listen: ["a"], can_send: ["b"] }, y: { listen: ["b"], output_wiring: ["x"] } },
  });
  const [member, channel] = [fc.constantFrom("x", "y", "constructor"), fc.constantFrom("a", "b", "c", "x")];
  const of = (actions, fields) => fc.record({ action: fc.constantFrom(...actions), ...fields });
  const change = fc.oneof(
    of(["add_member"], { member }).map((added) => ({ ...NEW_MEMBER, ...added })),
    of(["remove_member", "stop_member", "start_member"], { member }),
    of(["create_channel", "delete_channel"], { channel, description: fc.constant("") }),
    of(["connect", "disconnect"], { member, channel, edge: fc.constantFrom("listen", "can_send") }),
    of(["wire", "unwire"], { member, to: channel }),
  );
  const tolerantly = (topology, one) => {
    try {
      return withChange(topology, one);
    } catch (error) {
      expect(error.code).toBe("invalid_request");
      return topology;
    }
  };
  const property = fc.property(fc.array(change, { maxLength: 12 }), (changes) => {
    const live = changes.reduce(tolerantly, defined);
    checkTopology(live);
    expect(differences(live, merged(defined, defined, live))).toEqual({ added: [], removed: [] });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a team names the agent that does not exist, and is not made", async () => {
  const { body } = await holdfast.http.put("/v1/teams/never-made", { members: { "no-such-agent": {} } });
  expect(body.error.message).toContain("no agent no-such-agent");
  expect((await holdfast.http.get("/v1/teams/never-made")).status).toBe(404);
});

test("a removed edge stays removed, with what waited on it, until the definition is applied with reset", async () => {
  const agent = await holdfast.agent();
  const member = agent.name;
  const team = await makeTeam(holdfast, ["news"], [[agent, { listen: ["news"] }]]);
  await team.change({ action: "stop_member", member });
  await team.post("news", "Waited");
  await team.change(
    { action: "disconnect", member, edge: "listen", channel: "news" },
    { action: "start_member", member },
  );

  const { body } = await holdfast.http.put(team.path, { ...team.definition, max_hops: 3 });
  expect(body).toMatchObject({ version: 4, max_hops: 3, members: [{ listen: [] }] });
  expect(body.warnings.join()).toContain(`Stays removed, though the definition has it: ${member} listens to news`);
  await team.post("news", "Unheard");
  await holdfast.http.put(`${team.path}?reset=true`, team.definition);
  await team.post("news", "Heard");
  await team.settled();
  expect(agent.calls.flatMap(receivedIn)).toEqual(["Heard"]);
  expect((await holdfast.list(`${team.path}/changes`))[2]).toMatchObject({
    version: 3,
    author: "admin",
    removed: [`${member} is stopped`, `${member} listens to news`],
  });
});

test("changes are made all or not at all, and not over a version that their author has not seen", async () => {
  const team = await makeTeam(holdfast, [], []);
  const create = { action: "create_channel", channel: "news" };
  await expect(team.change(create, { action: "stop_member", member: "ghost" })).rejects.toThrow("no member `ghost`");
  expect((await holdfast.http.post(`${team.path}/changes`, { changes: [create], base_version: 7 })).status).toBe(409);
  expect((await holdfast.http.put(team.path, team.definition)).body).toMatchObject({ version: 1, channels: [] });
});

test("deleting an agent takes it out of its team, and deleting the team cancels its runs", async () => {
  const [gone, busy] = await agents(holdfast, 2, {}, { hold: never });
  const team = await makeTeam(holdfast, [], [[gone], [busy, { output_wiring: [gone.name] }]]);
  await team.post(busy.name);
  await busy.called();
  await holdfast.http.delete(`/v1/agents/${gone.name}`);
  await expect.poll(async () => (await team.read()).members).toMatchObject([{ name: busy.name, output_wiring: [] }]);

  const names = async () => (await holdfast.list("/v1/teams")).map(({ name }) => name);
  const [{ run_id }] = (await team.read()).members;
  expect(await names()).toContain(team.name);
  await holdfast.http.delete(team.path);
  expect((await holdfast.ended(run_id)).status).toBe("cancelled");
  expect(await names()).not.toContain(team.name);
  busy.reply("Alone.");
  await busy.run();
  expect(busy.calls.at(-1).tools.map(({ name }) => name)).not.toContain("send_channel");
});
