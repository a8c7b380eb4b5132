import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readFrontMatter } from "../../../src/config/text/front-matter.ts";
import { pushExample } from "../../support/example.ts";
import { gate, sharedHoldfast } from "../../support/holdfast.ts";
import { newTag } from "../../support/model-router.ts";
import { PASS, verdict } from "../review/judging.ts";

const holdfast = await sharedHoldfast();

const fire = async (agent, wait_s = 30) =>
  (await holdfast.http.post(`/v1/agents/${agent}/schedules/morning/run`, { wait_s })).body;
const goalFile = (sub_goals, more = {}) => `---\n${stringify({ intent: "Launch", ...more, sub_goals })}---\n`;

async function standing(subGoals, { reply = "Done.", judged = PASS, ...config } = {}) {
  const judge = holdfast.model.script(newTag(holdfast.model), judged);
  const goal = goalFile(subGoals.map((subGoal) => ({ label: `Do ${subGoal.id}.`, done_when: judge.cue, ...subGoal })));
  const keys = { schedules: { morning: { cron: "0 0 1 1 *", goal: true } }, review: { max_revisions: 0 }, ...config };
  const agent = await holdfast.agent(keys, reply, { "goal.md": `\uFEFF${goal.replaceAll("\n", "\r\n")}` });
  // The judge's tag is in the agent's prompt too, as part of goal.md, and the newest script wins.
  const worker = holdfast.model.script(agent.cue, reply);
  const statuses = async () =>
    readFrontMatter(await agent.file("goal.md")).fields.sub_goals.map(({ status }) => status);
  return { agent, worker, statuses };
}

test("the example does one sub-goal per slot, records its history, and archives the goal", async () => {
  await pushExample(holdfast, "handbook");
  const file = (path) => holdfast.http.get(`/v1/agents/handbook/files/${path}`);
  expect(await fire("handbook")).toMatchObject({
    status: "succeeded",
    output: "The page on the first day is written.",
  });
  const { text } = await file("goal.md");
  expect(text).toMatch(/status: complete\n.*\n +completed: \d{4}-\d\d-\d\d\n.*# it builds on that page/s);
  expect(text).toMatch(
    /300 words\.\n\n## History \(auto-appended\)\n\n- .*`first_day` is in progress\n- .*is complete/,
  );

  const [, archived] = /archived as (\S+)\./.exec((await fire("handbook")).output);
  expect(archived).toMatch(/^goal_archive\/[\d-]+_write_the_starter_handbook\.md$/);
  expect((await file(archived)).text).toMatch(/active: false.*`first_week` is complete/s);
  expect([(await file("goal.md")).status, (await file("wiki/first-week.md")).status]).toEqual([404, 200]);
  expect(await fire("handbook")).toMatchObject({ status: "succeeded", children: [] });
});

test("a rejected sub-goal is blocked, others go on, and a goal that is stuck fails its schedule", async () => {
  const subGoals = [{ id: "a" }, { id: "b", blocked_by: "a" }, { id: "c", assigned: "The owner" }, { id: 4 }];
  const { agent, statuses } = await standing(subGoals, { judged: (_, index) => (index ? PASS : verdict("No.")) });

  expect(await fire(agent.name)).toMatchObject({ status: "failed", error: { code: "review_rejected" } });
  expect((await fire(agent.name)).status).toBe("succeeded");
  expect((await fire(agent.name)).error.message).toContain("a is blocked; b needs a; c is assigned to The owner");
  expect(await statuses()).toEqual(["blocked", undefined, undefined, "complete"]);
  expect(await agent.file("goal.md")).not.toMatch(/[^\r]\n/);
});

test("a sub-goal that a cap stops stays in progress, and the next slot retries it", async () => {
  const { agent, worker, statuses } = await standing([{ id: "a" }, { id: "b" }], { budget: { daily_usd: 0 } });
  expect((await fire(agent.name)).error.code).toBe("budget_exceeded");
  expect(await statuses()).toEqual(["in_progress", undefined]);

  await agent.configure({ budget: {} });
  await fire(agent.name);
  expect(worker.calls[0].input).toMatch(/Do a\..*An earlier attempt was interrupted/s);
  expect(await statuses()).toEqual(["complete", undefined]);
});

test("two runs never do one sub-goal, and what a person edits in the meantime is kept", async () => {
  const working = gate();
  const reply = { text: "Done.", hold: working.wait() };
  const { agent, worker, statuses } = await standing([{ id: "a" }, { id: "b", blocked_by: "a" }], { reply });
  const first = await fire(agent.name, 0);
  await worker.called();
  expect(await fire(agent.name)).toMatchObject({ status: "succeeded", children: [] });

  await agent.commit({ "goal.md": (await agent.file("goal.md")).replace("in_progress", "abandoned") });
  working.open();
  await holdfast.ended(first);
  expect(await statuses()).toEqual(["abandoned", undefined]);
});

test("a sub-goal that is assigned to a delegate runs there", async () => {
  const writer = await holdfast.agent();
  const { agent } = await standing([{ id: "a", assigned: writer.name }], { delegates: [writer.name] });
  holdfast.model.script(writer.cue, "Written.");
  expect(await fire(agent.name)).toMatchObject({ status: "succeeded", children: [{ agent: writer.name }] });
});

test.each([
  [{ id: "a", label: "A", status: "done" }, 6, "`sub_goals[0].status` cannot be `done`"],
  [{ id: "a", label: "A", blocked_by: "z" }, 6, "`z` is not an earlier sub-goal"],
])("a goal.md that a schedule could not follow is refused with its line", async (subGoal, line, message) => {
  const { agent } = await standing([{ id: "a" }]);
  await expect(agent.commit({ "goal.md": goalFile([subGoal]) })).rejects.toMatchObject({
    details: [{ path: "goal.md", line, message: expect.stringContaining(message) }],
  });
});
