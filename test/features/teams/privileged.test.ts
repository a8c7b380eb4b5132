import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { relaying } from "../../support/replies.ts";
import { agents, makeTeam, receivedIn } from "./support.ts";

const holdfast = await sharedHoldfast();

const ALLOWED = { allow: ["change_team", "make_worker"] };

/** What the member's model is told when it calls the tool. */
async function use(member, tool, input) {
  member.reply(relaying(tool, input));
  return (await member.run()).output;
}

async function withWorkers(makerConfig, entry = {}) {
  const [maker, template] = [await holdfast.agent({ ...ALLOWED, ...makerConfig }), await holdfast.agent({}, "Dug.")];
  const privileges = { privileged: true, worker_templates: [template.name], ...entry };
  const team = await makeTeam(holdfast, ["board"], [[maker, privileges]]);
  const make = (name, more = {}) => use(maker, "make_worker", { name, template: template.name, ...more });
  return { maker, template, team, make };
}

test("only a privileged member has the tools, and a change waits for a person unless it is allowed", async () => {
  const [lead, hand] = await agents(holdfast, 2);
  const team = await makeTeam(holdfast, [], [[lead, { privileged: true }], [hand]]);
  const stop = { action: "stop_member", member: hand.name };
  expect(await use(hand, "change_team", stop)).toMatch(/^unknown_tool/);
  expect(JSON.parse(await use(lead, "team_status", {})).members).toHaveLength(2);

  lead.reply(relaying("change_team", stop));
  const run = await lead.start();
  const approval = await holdfast.seen(run, "approval.requested");
  expect((await team.read()).version).toBe(1);
  await holdfast.http.post(`/v1/approvals/${approval.id}`, { decision: "approve" });
  await holdfast.ended(run);
  expect((await holdfast.list(`${team.path}/changes`))[0]).toMatchObject({
    author: `member:${lead.name}`,
    run_id: run.id,
    added: [`${hand.name} is stopped`],
  });
});

test("a privileged member adds only its delegates, grants no privilege, and cannot stop its peers", async () => {
  const [peer, known, stranger] = await agents(holdfast, 3);
  const lead = await holdfast.agent({ ...ALLOWED, delegates: [known.name] });
  await makeTeam(
    holdfast,
    [],
    [
      [lead, { privileged: true }],
      [peer, { privileged: true }],
    ],
  );
  for (const [input, outcome] of [
    [{ action: "remove_member", member: peer.name }, /^denied.*owner/],
    [{ action: "add_member", member: stranger.name }, /^not_in_roster/],
    [{ action: "add_member", member: known.name, privileged: true }, /^invalid_tool_input/],
    [{ action: "connect", member: peer.name }, /^invalid_tool_input.*edge/],
    [{ action: "add_member", member: known.name }, /version 2/],
  ])
    expect(await use(lead, "change_team", input)).toMatch(outcome);
});

test("workers come from listed templates, up to a limit, answer their maker and go with it", async () => {
  const { maker, template, team, make } = await withWorkers({}, { max_workers: 1 });
  expect(await make("digger", { template: maker.name })).toMatch(/^denied.*worker_templates/);
  expect(await make("digger", { can_send: ["board"] })).toMatch(/only edges that its maker has/);
  expect(await make("digger")).toMatch(/is ready/);
  expect(await make("second")).toMatch(/^denied.*1 workers/);

  maker.reply((call) =>
    call.input.includes("Dug.") ? "Good." : relaying("send_channel", { channel: "digger", content: "Dig." })(call),
  );
  await team.post(maker.name);
  await team.settled();
  expect(template.calls.map(receivedIn)).toEqual([["Dig."]]);
  expect(template.calls[0].tools.map(({ name }) => name)).not.toContain("make_worker");
  expect(receivedIn(maker.calls.at(-1))).toEqual(["Dug."]);
  await expect.poll(async () => (await maker.budget()).daily.spent_usd).toBe((maker.bill() + template.bill()) / 1e9);
  expect((await team.change({ action: "remove_member", member: maker.name })).members).toEqual([]);
});

test("a worker never has more rights or budget than its maker, even if either changes later", async () => {
  const { maker, template, team, make } = await withWorkers({ deny: ["write_file"] });
  await template.configure({ permission_mode: "yolo", web_hosts: ["example.com"] });
  expect(await make("digger")).toMatch(/^denied.*it has web_fetch; its mode is yolo.*lacks the deny rule `write_file`/);
  await template.configure({ permission_mode: "edit", web_hosts: [], deny: ["write_file"] });
  expect(await make("digger")).toMatch(/is ready/);

  async function errorOfWorker() {
    const message = await team.post("digger");
    await team.settled();
    return (await holdfast.read((await team.chain(message)).runs[0])).error;
  }
  await maker.configure({ budget: { daily_usd: 0 } });
  expect(await errorOfWorker()).toMatchObject({ code: "budget_exceeded", details: { agent: maker.name } });
  await maker.configure({ budget: {}, permission_mode: "safe" });
  expect(await errorOfWorker()).toMatchObject({ code: "denied", message: expect.stringContaining("mode is edit") });
  expect(template.calls).toEqual([]);
});
