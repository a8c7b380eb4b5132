import { join } from "node:path";
import { expect, test } from "vitest";
import { decide, pending } from "../../core/tools/refund-agent.ts";
import { gate, never, sequence, startHoldfast } from "../../support/holdfast.ts";
import { expensive } from "../../support/replies.ts";
import { scratch } from "../../support/scratch.ts";
import { PASS, verdict } from "../review/judging.ts";

// An instance of its own, since there is one coordinator in a fleet.
const holdfast = await startHoldfast();

const post = (body, { http } = holdfast, options = {}) =>
  http.post("/v1/goals", { input: "Ship it.", ...body }, options);
const planOf = async ({ id }, { http } = holdfast) => (await http.get(`/v1/goals/${id}`)).body.plan;
const statuses = async (run) => (await planOf(run)).sub_goals.map(({ status }) => status);
const step = (id, { name }, after = []) => ({
  id,
  agent: name,
  input: `Do ${id}.`,
  done_when: [`${id} is done`],
  after,
});
const plan = (...sub_goals) => JSON.stringify({ reason: "They fit.", sub_goals });

/** Two agents; and the planner, the judges and the summary, which are told apart by their roles. */
async function team(replies = ["A is done.", "B is done."], config = {}) {
  const [a, b] = await Promise.all(
    replies.map((reply) => holdfast.agent({ description: "Ships things", ...config }, reply)),
  );
  return {
    a,
    b,
    agents: [a.name, b.name],
    planner: holdfast.model.script("You give a goal to the agents", plan(step("one", a), step("two", b, ["one"]))),
    judge: holdfast.model.script("You judge an agent's work", PASS),
    summary: holdfast.model.script("You write the one answer", "All is shipped."),
  };
}

test("with one candidate, or one agent's keyword, no model routes", async () => {
  const { a, b, agents, planner } = await team();
  await b.configure({ keywords: ["invoice"] });
  const only = (await post({ agents: [a.name] })).body;
  const matched = (await post({ agents, input: "Send the Invoice." })).body;

  expect(only).toMatchObject({ status: "succeeded", agent: a.name, trigger: "goal", output: "A is done." });
  expect(matched).toMatchObject({ agent: b.name, output: "B is done.", cost_usd: b.billUsd() });
  expect(await planOf(matched)).toMatchObject({ routed_by: "keyword", reason: expect.stringContaining("invoice") });
  const { stdout } = await holdfast.cli(["goal", "--show", matched.id]);
  expect(stdout).toMatch(new RegExp(`"invoice".*\\nSUB-GOAL.*\\ngoal +${b.name} +succeeded +Send the Invoice`));
  expect(planner.calls).toEqual([]);
  expect((await holdfast.http.get("/v1/agents/goals")).status).toBe(404);
});

test("sub-goals run in parallel, each is judged, answers are passed on, and a restart repeats only the open call", async () => {
  const both = gate();
  const meet = (text) => async () => both.wait().then(() => text);
  const { a, b, agents, planner, judge } = await team([meet("From A."), meet("From B.")]);
  planner.reply = plan(step("one", a), step("two", b), step("three", a, ["one", "two"]));
  judge.reply = sequence(PASS, PASS, { hold: never }, PASS);
  const { body: run } = await post({ agents, wait_s: 0 });
  await both.reached(2);
  expect(await statuses(run)).toEqual(["running", "running", "pending"]);
  both.open();
  await judge.called(3);
  await holdfast.restart();

  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", agent: "goals", output: "All is shipped." });
  expect(await planOf(run)).toMatchObject({ routed_by: "model", reason: "They fit." });
  expect(planner.calls[0].system).toContain("Ships things");
  expect(a.calls[1].input).toMatch(/Do three\..*Ship it\..*From A\..*From B\./s);
  expect(judge.calls[2].system).toContain("three is done");
  expect([planner, a, b, judge].map(({ calls }) => calls.length)).toEqual([1, 2, 1, 4]);
});

test("a sub-goal that fails its review blocks only those that need it, and its answer goes no further", async () => {
  const { a, b, agents, planner, judge, summary } = await team(["A guess.", "B is done."]);
  planner.reply = plan(step("one", a), step("two", b, ["one"]), step("three", b, ["two"]), step("four", b));
  judge.reply = ({ system }) => (system.includes("one is done") ? verdict("No proof.") : PASS);
  const { body: run } = await post({ agents, review: { max_revisions: 0 } });

  expect(run).toMatchObject({ status: "failed", error: { code: "review_rejected" }, output: "All is shipped." });
  expect(await statuses(run)).toEqual(["escalated", "blocked", "blocked", "succeeded"]);
  expect(summary.calls[0].input).toContain("No proof.");
  expect(summary.calls[0].input).not.toContain("A guess.");
});

test("a plan with a cycle or an unknown agent in it is planned again, and never run", async () => {
  const { a, b, agents, planner } = await team();
  const cycle = plan(step("one", a, ["two"]), step("two", b, ["one"]));
  planner.reply = sequence(plan(step("one", { name: "stranger" })), cycle);

  expect((await post({ agents })).body).toMatchObject({ status: "failed", error: { code: "invalid_output" } });
  expect(planner.calls[2].input).toContain("two, which is not an earlier sub-goal");
  expect([a.calls, b.calls]).toEqual([[], []]);
});

test.each([
  ["approve", { status: "succeeded" }, 1],
  ["deny", { status: "failed", error: { code: "denied" } }, 0],
])("a plan that waits for a person starts nothing until they decide: %s", async (decision, ending, calls) => {
  const { a, agents } = await team();
  const { status, body: run } = await post({ agents, approve_plan: true });
  const approval = await pending(holdfast, run);
  expect([status, a.calls]).toEqual([202, []]);
  expect(approval).toMatchObject({ kind: "plan", input: { sub_goals: [{ id: "one" }, { id: "two" }] } });

  await decide(holdfast, approval, decision);
  expect(await holdfast.ended(run)).toMatchObject(ending);
  expect(a.calls).toHaveLength(calls);
});

test("cancelling a goal stops its sub-goals", async () => {
  const { a, agents } = await team([{ hold: never }, "B is done."]);
  const { body: run } = await post({ agents, wait_s: 0 });
  const call = await a.called();
  await holdfast.cancel(run);
  await call.ended;
  await expect.poll(() => statuses(run)).toEqual(["cancelled", "blocked"]);
});

test("a failed goal is retried as a goal, with a plan and sub-goals of its own", async () => {
  const { a, agents } = await team([{ error: { status: 400 } }, "B is done."]);
  const { http } = await holdfast.token(["run"], agents);
  const failed = [(await post({ agents }, { http })).body, (await post({ agents: [a.name] }, { http })).body];
  expect(failed).toMatchObject([{ status: "failed" }, { status: "failed" }]);
  a.reply("A is done.");

  const retry = async ({ id }) => (await http.post(`/v1/runs/${id}/retry`, { wait_s: 30 })).body;
  const [planned, routed] = [await retry(failed[0]), await retry(failed[1])];
  expect(planned).toMatchObject({ trigger: "goal", output: "All is shipped.", retry_of: failed[0].id });
  expect((await planOf(planned, { http })).sub_goals).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
  expect(routed).toMatchObject({ trigger: "goal", output: "A is done." });
  expect(await planOf(routed)).toMatchObject({ routed_by: "only_candidate" });
});

test("a confined token routes among its own agents, and reads its own goals only", async () => {
  const { a, agents, planner } = await team();
  const [mine, theirs, narrow] = await Promise.all(
    [agents, agents, [a.name]].map((some) => holdfast.token(["run"], some)),
  );
  const keyed = { headers: { "idempotency-key": "once" } };
  const { body: run } = await post({}, mine, keyed);

  expect(planner.calls[0].system.match(/"name":/g)).toHaveLength(2);
  expect(await planOf(run, mine)).toMatchObject({ reason: "They fit." });
  expect((await post({}, mine, keyed)).body.id).toBe(run.id);
  expect((await post({}, theirs, keyed)).body.id).not.toBe(run.id);
  for (const other of [theirs, narrow]) expect((await other.http.get(`/v1/runs/${run.id}`)).status).toBe(403);
  expect((await post({ agents }, narrow)).status).toBe(403);
  expect((await post({}, narrow)).body).toMatchObject({ agent: a.name, status: "succeeded" });
});

test("the coordinator's per-run cap covers the whole goal, and finished work is given even with no summary", async () => {
  const { a, b, agents, planner, judge, summary } = await team([expensive, expensive]);
  planner.reply = plan(
    ...["one", "two", "three", "four", "five", "six"].map((id, at) => step(id, at % 2 ? a : b, at ? ["one"] : [])),
  );
  summary.reply = { error: { status: 400 } };
  // The earlier goals have made a default coordinator, which a push replaces without a conflict.
  const folder = join(scratch({ "goals/agent.yaml": "model: claude-haiku-4-5\nbudget: {per_run_usd: 0.06}" }), "goals");
  expect(await holdfast.cli(["push", folder])).toMatchObject({ code: 0 });
  const { body: run } = await post({ agents });

  const bill = [a, b, planner, judge, summary].reduce((sum, one) => sum + one.bill(), 0) / 1e9;
  expect(run).toMatchObject({ status: "failed", error: { code: "budget_exceeded" } });
  expect(run.output).toContain("## one: succeeded\n\nOK.");
  expect(bill).toBeLessThanOrEqual(0.06);
  expect(run.cost_usd).toBeCloseTo(bill, 9);
});

test("the example agents take a goal through a revision and an approval, to a file with the right figure", async () => {
  const examples = join(import.meta.dirname, "../../../examples/goals");
  const agents = ["research", "systems", "operations"];
  const pushes = await Promise.all(["goals", ...agents].map((name) => holdfast.cli(["push", join(examples, name)])));
  expect(pushes.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  const file = (path) => holdfast.http.get(`/v1/agents/operations/files/output/${path}`);

  const command = holdfast.cli(["goal", "Should our backups move to cheaper storage?", "--agents", agents.join()]);
  await expect.poll(() => command.output.stderr).toContain("holdfast approvals approve");
  expect((await file("old-recommendation.md")).status).toBe(200);
  await decide(holdfast, await pending(holdfast, { name: "operations" }));
  const { code, stdout, stderr } = await command;

  expect([code, stdout]).toEqual([0, expect.stringContaining("move the backups to cold storage")]);
  expect(stderr).toMatch(/\[systems\] review: .*The figure is a guess/);
  expect((await file("recommendation.md")).text).toBe(
    "# Backups\n\nMove them to cold storage. That saves $152 a month.\n",
  );
  expect((await file("old-recommendation.md")).status).toBe(404);
});
