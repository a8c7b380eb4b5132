import { expect, test } from "vitest";
import { MODELS, never, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling } from "../../support/replies.ts";
import { pending, refundAgent } from "../tools/refund-agent.ts";
import { expectExactRecord, saidTo, sessionPath } from "./talk.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;
const session = "team/日記 100%";

test("sessions are listed with their usage and cost, and read and exported in full", async () => {
  const agent = await holdfast.agent(
    {},
    turns({ text: "Looking.", ...calling("read_file", { path: "wiki/a.md" }) }, "Done."),
    { "wiki/a.md": "Tides." },
  );
  const runs = [await agent.run("One.", { session }), await agent.run("Two.\n## Agent", { session })];
  const spent = agent.billUsd();
  await agent.run("Other.", { session: "other" });

  const first = (await http.get(`/v1/agents/${agent.name}/sessions?limit=1`)).body;
  expect(first.items).toMatchObject([{ name: "other" }]);
  const input_tokens = runs[0].usage.input_tokens + runs[1].usage.input_tokens;
  expect(await holdfast.list(`/v1/agents/${agent.name}/sessions?cursor=${first.next_cursor}`)).toMatchObject([
    { name: session, run_count: 2, cost_usd: spent, usage: { input_tokens }, active_run_id: null },
  ]);

  const page = (await http.get(sessionPath(agent, session, "?limit=1"))).body;
  const rest = (await http.get(sessionPath(agent, session, `?limit=1&cursor=${page.next_cursor}`))).body;
  expect([page.runs, rest.runs, rest.next_cursor]).toEqual([[runs[1]], [runs[0]], null]);

  const params = { agent: agent.name, session };
  const exported = await (
    await holdfast.client.raw("GET /v1/agents/{agent}/sessions/{session}/export", { params })
  ).text();
  expect(
    exported
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    {
      id: runs[0].id,
      messages: [{ role: "user" }, { text: "Looking.", tool_calls: [{ output: "Tides." }] }, { text: "Done." }],
    },
    { id: runs[1].id },
  ]);
  const markdown = (await http.get(sessionPath(agent, session, "/export?format=markdown"))).text;
  expect(markdown.match(/^## /gm)).toHaveLength(2);
  for (const more of ["", "/export"]) expect((await http.get(sessionPath(agent, "none", more))).status).toBe(404);
});

test("a fork has the past up to a run and the settings, starts at no cost, and outlives its original", async () => {
  const agent = await holdfast.agent();
  await http.patch(sessionPath(agent, session), { permission_mode: "safe" });
  const first = await agent.run("Apples.", { session, instructions: "Rhyme." });
  await agent.run("Beans.", { session });
  const fork = (body) => http.post(sessionPath(agent, session, "/fork"), body);

  expect(await fork({ name: "side", after_run_id: first.id })).toMatchObject({
    status: 201,
    body: { forked_from: session, run_count: 1, cost_usd: 0, settings: { permission_mode: "safe" } },
  });
  expect((await fork({ name: "side" })).status).toBe(409);
  expect((await fork({ name: "third", after_run_id: (await agent.run()).id })).status).toBe(404);

  await http.delete(sessionPath(agent, session));
  await agent.run("Cress.", { session: "side" });
  expect(saidTo(agent.calls[3])).toMatch(/Apples\.\nOK\.\n.*\nCress\.$/);
  const { runs } = (await http.get(sessionPath(agent, "side"))).body;
  expect(await holdfast.seen(runs[1], "text.delta")).toEqual({ text: expect.stringMatching(/^O/) });
  await expectExactRecord(holdfast, runs, [agent.calls[3], agent.calls[0]]);
});

test("a fork leaves out a run that has not ended, and cannot be made after one", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const run = await agent.start("Go.", { session });
  const fork = (body) => http.post(sessionPath(agent, session, "/fork"), body);
  expect((await fork({ name: "side", after_run_id: run.id })).status).toBe(409);
  expect((await fork({ name: "side" })).body.run_count).toBe(0);
  await holdfast.cancel(run);
});

test("deleting a session cancels its runs and erases what they, their delegates, approvals and alerts said, but not the cost", async () => {
  const helper = await holdfast.agent({}, "The marzipan is in the drawer.");
  const { agent } = await refundAgent(holdfast, {
    delegates: [helper.name],
    reply: turns(
      calling("delegate", { agent: helper.name, input: "marzipan?" }),
      calling("refund", { amount: 1, note: "marzipan" }),
    ),
  });
  const run = await agent.run("Find the marzipan.", { session });
  const queued = await agent.start("More marzipan.", { session });
  await pending(holdfast, run);
  const lists = ["runs", "alerts", "approvals"].map((list) => `/v1/${list}?agent=${agent.name}`);
  const paths = [...lists, `/v1/runs?agent=${helper.name}`, `/v1/agents/${helper.name}/search?in=sessions&q=drawer`];
  const mentions = () => Promise.all(paths.map(async (path) => (await http.get(path)).text.includes("marzipan")));
  await expect.poll(mentions).toEqual(paths.map(() => true));

  expect((await http.delete(sessionPath(agent, session))).body).toEqual({ deleted: true });
  await expect.poll(mentions).toEqual(paths.map(() => false));
  for (const { id } of [run, queued, ...run.children]) expect((await http.get(`/v1/runs/${id}`)).status).toBe(404);
  expect(await holdfast.list(lists[0])).toMatchObject([
    { status: "cancelled" },
    { status: "cancelled", cost_usd: run.cost_usd },
  ]);
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: run.cost_usd, held_usd: 0 });

  agent.reply("Hello.");
  await agent.run("Anew.", { session });
  expect(agent.calls.at(-1).messages).toHaveLength(1);
});

test("deleting a fork leaves the original's delegates alone", async () => {
  const helper = await holdfast.agent();
  const agent = await holdfast.agent(
    { delegates: [helper.name] },
    turns(calling("delegate", { agent: helper.name, input: "Go." }), "Done."),
  );
  const { children } = await agent.run("Go.", { session });
  await http.post(sessionPath(agent, session, "/fork"), { name: "side" });
  await http.delete(sessionPath(agent, "side"));
  // A later message to the same agent comes after any that the deletion sent.
  await agent.run();
  expect((await holdfast.read(children[0])).status).toBe("succeeded");
});

test("a session has its own model and a stricter mode, which its sub-agents keep too", async () => {
  const write = calling("write_file", { path: "output/a.md", content: "a" });
  const agent = await holdfast.agent({}, turns(write, "Done."));
  await agent.configure({
    allow: ["scribe"],
    subagents: { scribe: { description: "Writes", instructions: agent.cue, tools: ["write_file"] } },
  });
  const patch = (body) => http.patch(sessionPath(agent, session), body);
  await patch({ model: "gpt-4o-mini" });
  expect((await patch({ permission_mode: "safe" })).body.settings).toEqual({
    model: MODELS["openai-responses"],
    permission_mode: "safe",
  });

  const run = await agent.run("Write.", { session });
  expect(run).toMatchObject({ model: MODELS["openai-responses"], waiting: { reason: "approval" } });
  await holdfast.cancel(run);
  expect(await agent.run("Write.", { session: "other" })).toMatchObject({
    status: "succeeded",
    model: MODELS.anthropic,
  });

  agent.reply(({ tools }) => (tools.length > 1 ? calling("scribe", { input: "Write." }) : write));
  const parent = await agent.start("Have it written.", { session });
  await holdfast.waiting(await holdfast.seen(parent, "child.started"), "approval");
  await holdfast.cancel(parent);

  for (const [body, cause] of [
    [{ permission_mode: "yolo" }, /only be stricter/],
    [{ model: "openai/no-such-model" }, /no price/],
    [{ modle: "gpt-4o-mini" }, /modle/],
  ])
    expect((await patch(body)).body.error.message).toMatch(cause);
  expect((await patch({ model: null })).body.settings).toEqual({ permission_mode: "safe" });
  const { http: runner } = await holdfast.token(["run"]);
  expect((await runner.patch(sessionPath(agent, session), { permission_mode: null })).status).toBe(403);
});

test("instructions and a narrower set of tools hold for one run only", async () => {
  const agent = await holdfast.agent();
  await agent.run("One.", { session, instructions: "Rhyme.", tools: ["read_file"] });
  await agent.run("Two.", { session });
  expect(agent.calls.map(({ system, tools }) => [system.includes("Rhyme."), tools.length > 1])).toEqual([
    [true, false],
    [false, true],
  ]);
});
