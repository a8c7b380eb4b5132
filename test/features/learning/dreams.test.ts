import { expect, test } from "vitest";
import { groupSimilar } from "../../../src/features/learning/dream/plan.ts";
import { gate, never, sharedHoldfast, startHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const note = (name, body, more = "") =>
  `---\nname: ${name}\ndescription: On ${name}\ntype: user\nsources: [chat about ${name}]\n${more}---\n\n${body}\n`;
const [TEA, CHAI, CITY, TRIP] = ["tea", "chai", "city", "trip"].map((name) => `memory/user_${name}.md`);
const JOURNAL = `journal/${new Date().toISOString().slice(0, 10)}.md`;
const FOLDER = {
  [TEA]: note("Tea", "No milk.", "pinned: true\n"),
  [CHAI]: note("Chai", "With ginger."),
  [CITY]: note("City", "Lives in Lyon.", "own_key: kept\n"),
  [TRIP]: note("Trip", "Flies in May."),
  [JOURNAL]: "Moved to Oslo. Asked for metric units again.",
  "journal/2001-01-01.md": "Long ago.",
};

const written = (name, body) => ({ type: "user", name, description: `On ${name}`, confidence: "medium", body });
const change = (action, notes, note?, sources = []) => ({
  action,
  reason: `Reason to ${action}`,
  notes,
  sources,
  note,
});
const answer = (changes, more = {}) => JSON.stringify({ summary: "Looked.", changes, ...more });
const idsIn = (call) => [...call.input.matchAll(/<item id="(.*?)">/g)].map(([, id]) => id);

const dream = (agent, options = {}, on = http) =>
  on.post(`/v1/agents/${agent.name}/dreams`, { instructions: agent.cue, ...options });
async function proposalOf(run, on = holdfast) {
  const [summary] = await on.list(`/v1/agents/${run.agent}/proposals?run_id=${run.id}`);
  return summary && (await on.http.get(`/v1/proposals/${summary.id}`)).body;
}
/** Each fills a batch of an agent whose window is 8,000 tokens. */
const bulky = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`memory/n${n}.md`, note(`n${n}`, "word ".repeat(1000))]));
const markStale = (call) => answer([change("stale", idsIn(call))]);

test("a dream proposes merges, promotions, resolutions and stale marks, each with sources, and changes nothing itself", async () => {
  const agent = await holdfast.agent({}, "It is 20 °C.", FOLDER);
  const earlier = await agent.run("How warm is it?");
  await agent.run("Off the record.", { write_captures: false });
  agent.reply(
    answer([
      change("merge", [TEA, "user_chai.md"], written("Drinks", "Tea without milk; chai with ginger.")),
      change("promote", [], written("Units", "Metric."), [JOURNAL, earlier.id, "made-up"]),
      change("resolve", [CITY], written("City", "Lives in Oslo."), [JOURNAL]),
      change("stale", [TRIP]),
    ]),
  );
  const { body: run } = await dream(agent);
  expect(run).toMatchObject({
    status: "succeeded",
    trigger: "dream",
    output: expect.stringContaining("Read 4 notes, 1 journal file and 1 run."),
  });
  expect(run.cost_usd).toBe(agent.calls[2].nanos / 1e9);
  expect(await agent.file(CITY)).toBe(FOLDER[CITY]);

  const proposal = await proposalOf(run);
  expect(proposal.changes.map(({ sources }) => sources)).toEqual([
    [TEA, CHAI],
    [JOURNAL, earlier.id],
    [CITY, JOURNAL],
    [TRIP],
  ]);
  await http.post(`/v1/proposals/${proposal.id}/apply`);
  expect(await agent.file("memory/user_drinks.md")).toMatch(/chat about Tea.*pinned: true.*supersedes_list/s);
  expect(await agent.file(CHAI)).toMatch(/superseded_by: user_drinks.md.*With ginger/s);
  expect(await agent.file(CITY)).toMatch(/own_key: kept.*Oslo/s);
  expect(await agent.file(TRIP)).toMatch(/expires_at: \d{4}/);
  expect((await agent.file("memory/INDEX.md")).match(/user_\w+/g).sort()).toEqual([
    "user_city",
    "user_drinks",
    "user_trip",
    "user_units",
  ]);
});

test("a suggestion that names what the dream did not read, or would overwrite a note, is reported and left out", async () => {
  const suggestions = [
    change("stale", ["agent.yaml"]),
    change("stale", [TEA]),
    change("merge", [CHAI], written("Spice", "Ginger.")),
    change("promote", [], written("Rumour", "Unfounded."), ["journal/2001-01-01.md"]),
    change("promote", [], written("Trip", "Another text."), [JOURNAL]),
  ];
  const { body: run } = await dream(await holdfast.agent({}, answer(suggestions), FOLDER));
  expect(run.output).toMatch(
    /left out.*not in its batch.*pinned.*too few.*cites nothing.*is taken.*Nothing is proposed/s,
  );
  expect(await proposalOf(run)).toBeUndefined();
});

test("an agent dreams once at a time, and a note edited meanwhile is a conflict", async () => {
  const held = gate();
  const agent = await holdfast.agent({}, { text: answer([change("stale", [TRIP])]), hold: held.wait() }, FOLDER);
  const { body: run } = await dream(agent, { wait_s: 0 });
  await agent.called(1);
  expect(await dream(agent)).toMatchObject({ status: 409, body: { error: { code: "agent_busy" } } });
  await agent.commit({ [TRIP]: note("Trip", "Flies in June.") });
  held.open();
  const { id } = await proposalOf(await holdfast.ended(run));
  expect((await http.post(`/v1/proposals/${id}/apply`)).body.error.details).toEqual([TRIP]);

  const [, old] = await holdfast.list(`/v1/agents/${agent.name}/versions?path=${TRIP}`);
  await http.post(`/v1/agents/${agent.name}/versions/${old.id}/redact`);
  expect((await proposalOf(run)).status).toBe("discarded");
});

test("a cap stops a dream between batches, and what it had found is still proposed", async () => {
  const reply = (call) => ({ text: markStale(call), usage: { output: call.limit - 1 } });
  const agent = await holdfast.agent({ context_window: 8000, budget: { per_run_usd: 0.03 } }, reply, bulky(4));
  const { body: run } = await dream(agent);
  expect(run).toMatchObject({
    status: "failed",
    error: { code: "budget_exceeded" },
    output: expect.stringContaining("of 4."),
  });
  expect(agent.billUsd()).toBeLessThanOrEqual(0.03);
  expect((await proposalOf(run)).changes.length).toBeGreaterThan(0);
});

test("a dream goes on after a crash, and reads no finished batch again", async () => {
  const own = await startHoldfast();
  const observations = [{ fact: "Seen first", sources: [] }];
  const reply = (call, index) =>
    index === 1 ? { hold: never } : answer([change("stale", idsIn(call))], { observations });
  const agent = await own.agent({ context_window: 8000 }, reply, bulky(3));
  const { body: run } = await dream(agent, { wait_s: 0 }, own.http);
  await agent.called(2);
  await own.restart();
  expect((await proposalOf(await own.ended(run), own)).change_count).toBe(3);
  expect(agent.calls.flatMap(idsIn)).toEqual([0, 1, 1, 2].map((n) => `memory/n${n}.md`));
  expect(agent.calls[3].input).toContain("Seen first");
});

test("a schedule starts a dream, which reads nothing of a private session", async () => {
  const agent = await holdfast.agent({}, "OK.", FOLDER);
  const early = await agent.run("My card was 4242.", { session: "customer" });
  await agent.configure({ memory: "per_session" });
  await agent.run("My card is 4242.", { session: "customer" });
  await agent.configure({ schedules: { nightly: { cron: "0 3 1 1 *", dream: true, input: agent.cue } } });
  agent.reply(answer([change("stale", [TRIP])]));
  const { body: run } = await http.post(`/v1/agents/${agent.name}/schedules/nightly/run`);
  expect(run).toMatchObject({ status: "succeeded", trigger: "cron" });
  expect(agent.calls[2].text).not.toContain("4242.");
  expect(idsIn(agent.calls[2])).not.toContain(early.id);
  expect((await proposalOf(run)).kind).toBe("dream");
});

test("deleting a session erases the dream that read it, and all that its proposal says; a fork's copy is not read", async () => {
  const agent = await holdfast.agent({}, "OK.", FOLDER);
  const said = await agent.run("My card is 4242.", { session: "customer" });
  await http.post(`/v1/agents/${agent.name}/sessions/customer/fork`, { name: "side" });
  const promotion = { ...change("promote", [], written("Card 4242", "4242."), [said.id]), reason: "It is 4242." };
  agent.reply(answer([promotion], { summary: "Saw 4242." }));
  const { body: run } = await dream(agent);
  expect(agent.calls[1].input.match(/My card/g)).toHaveLength(1);
  expect(JSON.stringify(await proposalOf(run))).toContain("4242.");

  await http.delete(`/v1/agents/${agent.name}/sessions/customer`);
  expect(JSON.stringify(await proposalOf(run))).not.toContain("4242.");
  for (const { id } of [run, ...run.children]) expect((await http.get(`/v1/runs/${id}`)).status).toBe(404);
});

test("the command prints the report and the proposal's id", async () => {
  const agent = await holdfast.agent({}, answer([change("stale", [TRIP])]), FOLDER);
  const { stdout } = await holdfast.cli(["dream", agent.name, "--instructions", agent.cue, "--days", "0"]);
  expect(stdout).toMatch(new RegExp(`0 journal files.*Mark stale.*until proposal ${agent.name}\\.`, "s"));
});

test("notes that share a rare word are grouped together", () => {
  const notes = ["user likes tea", "user owns cat", "user drinks tea", "user feeds cat"].map((name) => ({
    name,
    description: "",
  }));
  expect(groupSimilar(notes).map(({ name }) => name.slice(-3))).toEqual(["tea", "tea", "cat", "cat"]);
});

test("undoing a dream's run marks its proposal undone, each time that it has been applied", async () => {
  const agent = await holdfast.agent({}, markStale, { [TRIP]: FOLDER[TRIP] });
  const { body: run } = await dream(agent);
  const { id } = await proposalOf(run);

  for (const _ of ["first", "second"]) {
    await http.post(`/v1/proposals/${id}/apply`);
    expect(await agent.file(TRIP)).toContain("expires_at");
    expect((await http.post(`/v1/runs/${run.id}/undo`, {})).body.already_undone).toBe(false);
    expect([await agent.file(TRIP), (await proposalOf(run)).status]).toEqual([FOLDER[TRIP], "undone"]);
  }
});

test("a failed dream is retried as a dream, and ends in a proposal", async () => {
  const agent = await holdfast.agent({}, { error: { status: 400 } }, { [TRIP]: FOLDER[TRIP] });
  const { body: failed } = await dream(agent);
  expect(failed.status).toBe("failed");
  agent.reply(markStale);

  const retried = await holdfast.ended(await holdfast.client.retry(failed.id));
  expect(retried).toMatchObject({ status: "succeeded", trigger: "dream", retry_of: failed.id });
  expect((await proposalOf(retried)).changes).toMatchObject([{ sources: [TRIP] }]);
});
