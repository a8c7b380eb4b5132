import { expect, test } from "vitest";
import { playbooksFor } from "../../../src/config/playbooks.ts";
import { sharedHoldfast, turns } from "../../support/holdfast.ts";
import { relaying } from "../../support/replies.ts";
import { pdf, upload } from "../documents/files.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const SKILLS = {
  "skills/bread/SKILL.md":
    "---\nname: bread\ndescription: Bakes\nmetadata: {version: 1.2.0}\n---\nProve it overnight.\n",
  "skills/bread/references/flour.md": "Use rye.",
  "skills/Refunds/skill.md":
    "\uFEFF---\r\nname: refunds\r\ndescription: Pays back\r\ntriggers: refund, Money Back\r\n---\r\nAsk for a photo.\r\n",
};

test("a skill and its files load on demand, never from outside its folder, and a run counts once", async () => {
  const file = (relative_path) => ({ name: "load_skill_file", input: { skill_name: "bread", relative_path } });
  const load = { name: "load_skill", input: { skill_name: "bread" } };
  const calls = [load, load, ...["./references/flour.md", "../../agent.yaml", "/agent.yaml", "agent.yaml"].map(file)];
  const agent = await holdfast.agent({}, turns({ calls }, "Done."), SKILLS);
  const run = await agent.run();
  expect(agent.calls[0].system).toContain("- **bread**: Bakes");
  expect(agent.calls[0].system).not.toMatch(/overnight|photo/);
  expect(run.tool_calls.slice(1).map(({ output }) => output)).toEqual(
    [/overnight.*references\/flour.md/s, /^Use rye.$/, /^invalid_tool_input/, /^invalid_tool_input/, /^not_found/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
  expect(await holdfast.list(`/v1/agents/${agent.name}/skills`)).toMatchObject([
    { name: "bread", version: "1.2.0", files: ["references/flour.md"], loaded: 1, triggered: 0, last_run_id: run.id },
    { name: "refunds", triggers: ["refund", "Money Back"], loaded: 0, last_used_at: null },
  ]);
});

test("a trigger puts its playbook in the prompt, and the run records it", async () => {
  const agent = await holdfast.agent({}, "OK.", SKILLS);
  expect((await agent.run("I want my money\nback!")).playbooks).toEqual(["refunds"]);
  expect((await agent.run("Is it refundable?")).playbooks).toEqual([]);
  expect(agent.calls.map(({ system }) => system.includes("# Playbook: refunds\n\nAsk for a photo."))).toEqual([
    true,
    false,
  ]);
  expect((await holdfast.list(`/v1/agents/${agent.name}/skills`))[1].triggered).toBe(1);
});

test.each([
  ["read", "already done", false],
  ["read", "Already? READ it.", true],
  ["caf", "un café", false],
  ["café", "un cafe\u0301 noir", true],
  ["c++", "in C++20", true],
  ["a.b", "axb", false],
  ["返金", "商品の返金をお願いします", true],
  ["pdf", "このＰＤＦを", true],
  ["код", "кодекс", false],
])("the trigger %s in %s: %s", (trigger, input, matches) => {
  expect(playbooksFor([{ triggers: [trigger] }], input).length > 0).toBe(matches);
});

async function applied(run) {
  expect(run).toMatchObject({ status: "succeeded" });
  const [{ id }] = await holdfast.list(`/v1/agents/${run.agent}/proposals?run_id=${run.id}`);
  return (await http.post(`/v1/proposals/${id}/apply`)).body.commit.changed;
}

test("a document is distilled into wiki pages that cite it, which the agent can open", async () => {
  const page = (name, sources) => ({ name, description: `On ${name}`, body: "Ten days (page 2).", sources });
  const chunk = "documents/terms.pdf/0002.md";
  const pages = [page("Refunds", [chunk]), page("Hours", [chunk]), page("Invented", ["elsewhere"])];
  const agent = await holdfast.agent({}, JSON.stringify({ pages }), { "wiki/hours.md": "By hand." });
  const url = `/v1/agents/${agent.name}/documents`;
  await http.post(url, upload("terms.pdf", pdf("Welcome.", "Refunds take ten days.")));
  expect((await http.post(`${url}/other.pdf/distill`)).status).toBe(404);
  const { body: run } = await http.post(`${url}/terms.pdf/distill`, { instructions: agent.cue });
  expect(await agent.file("wiki/refunds.md")).toBeNull();
  expect((await applied(run)).sort()).toEqual([
    "wiki/INDEX.md",
    expect.stringMatching(/hours_\w+\.md/),
    "wiki/refunds.md",
  ]);

  agent.reply(relaying("read_file", { path: "refunds.md" }));
  expect((await agent.run()).output).toContain(`- terms.pdf, page 2 (${chunk})`);
  expect(agent.calls[1].system).toContain("- [Refunds](refunds.md) — On Refunds");
});

test("a how-to, and a run that went well, become skills beside those that exist", async () => {
  const agent = await holdfast.agent({}, relaying("load_skill", { skill_name: "bread" }), SKILLS);
  const good = await agent.run("Bake a loaf.");
  await http.post(`/v1/agents/${agent.name}/documents`, upload("how.md", "1. Knead."));
  agent.reply(
    JSON.stringify({ summary: "Steps.", skill: { name: "bread", description: "Use: when baking", body: "1. Knead." } }),
  );

  const body = { instructions: agent.cue };
  const { body: fromRun } = await http.post(`/v1/runs/${good.id}/distill`, body);
  expect(agent.calls.at(-1).input).toMatch(/Bake a loaf.*load_skill.*overnight/s);
  expect(await applied(fromRun)).toEqual(["skills/bread-2/SKILL.md"]);
  await applied(
    (await http.post(`/v1/agents/${agent.name}/documents/how.md/distill`, { ...body, into: "skill" })).body,
  );
  expect((await holdfast.list(`/v1/agents/${agent.name}/skills`))[2]).toMatchObject({
    name: "bread-3",
    description: "Use: when baking",
    version: "0.1.0",
  });
  expect((await http.post(`/v1/runs/${fromRun.id}/distill`)).status).toBe(400);
});
