import { expect, test } from "vitest";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { calling, relaying } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();

const timersOf = ({ name }) => holdfast.list(`/v1/agents/${name}/timers`);
const LATER = { input: "Look again.", in_s: 3600 };

/** What the model is told when it sets this timer. */
async function set(agent, input) {
  agent.reply(relaying("set_timer", input));
  return (await agent.run()).output;
}

test("an agent has no set_timer unless it asks for it", async () => {
  expect(await set(await holdfast.agent(), LATER)).toMatch(/^unknown_tool/);
});

test("a timer wakes its agent in the same session, with no more tools than the run that set it", async () => {
  const chat = await holdfast.receiver();
  const config = { tools: ["set_timer", "write_file"], timers: { min_delay_s: 1, deliver: { url: chat.url } } };
  const agent = await holdfast.agent(config, ({ input, turn }) => {
    if (input.includes("The tea is ready.")) return "Drink it.";
    return turn === 0 ? calling("set_timer", { input: "The tea is ready.", in_s: 1 }) : "I will.";
  });
  await agent.run("Remind me.", { session: "tea", tools: ["set_timer"] });

  await expect.poll(() => chat.hits).toMatchObject([{ body: { data: { trigger: "timer", output: "Drink it." } } }]);
  const woken = agent.calls.at(-1);
  expect(woken.messages[0].text).toContain("Remind me.");
  expect(woken.tools.map(({ name }) => name)).toEqual(["set_timer"]);
  expect(await timersOf(agent)).toEqual([]);
});

test("a timer that is too soon, too far off or unclear is refused with the reason", async () => {
  const agent = await holdfast.agent({ tools: ["set_timer"] });
  for (const [when, reason] of [
    [{ in_s: 59 }, /from 60 s to a year/],
    [{ in_s: 1e300 }, /from 60 s to a year/],
    [{ at: "2020-01-01T09:00" }, /It is now 20/],
    [{ at: "tomorrow" }, /real date/],
    [{}, /exactly one/],
  ])
    expect(await set(agent, { input: "Go.", ...when })).toMatch(reason);
  expect(await timersOf(agent)).toEqual([]);
});

test("timers are limited at once and in a day, and cancelling one does not give the day's back", async () => {
  const agent = await holdfast.agent({ tools: ["set_timer"], timers: { max_pending: 1, max_per_day: 2 } });
  const cancel = (id) => holdfast.http.delete(`/v1/agents/${agent.name}/timers/${id}`);
  const at = new Date(Date.now() + 7_200_000).toISOString();
  await set(agent, { input: "First.", at });
  const [first] = await timersOf(agent);
  expect(first).toMatchObject({ at, input: "First." });
  expect(await set(agent, LATER)).toMatch(/^denied.*1 timers at once/);

  expect([(await cancel(first.id)).status, (await cancel(first.id)).status]).toEqual([200, 404]);
  await set(agent, LATER);
  const listed = await holdfast.cli(["schedules", "timers", agent.name, "--json"]);
  await holdfast.cli(["schedules", "cancel-timer", agent.name, JSON.parse(listed.stdout).items[0].id]);
  expect(await set(agent, LATER)).toMatch(/^denied.*2 timers in 24 hours/);
});

test("a sub-agent, which has only some of the tools, cannot wake the agent that has them all", async () => {
  const agent = await holdfast.agent({ tools: ["set_timer"] });
  await agent.configure({ subagents: { scout: { description: "Scouts", instructions: `You scout. ${agent.cue}` } } });
  agent.reply((call) =>
    (call.system.includes("You scout.") ? relaying("set_timer", LATER) : relaying("scout", { input: "Go." }))(call),
  );
  expect((await agent.run()).output).toMatch(/denied.*sub-agent/);
  expect(await timersOf(agent)).toEqual([]);
});

test("taking the tool away cancels the timers", async () => {
  const agent = await holdfast.agent({ tools: ["set_timer"] });
  await set(agent, LATER);
  await agent.configure({ max_steps: 5 });
  expect(await timersOf(agent)).toHaveLength(1);
  await agent.configure({ disabled_tools: ["set_timer"] });
  expect(await timersOf(agent)).toEqual([]);
});

test("the run of a timer that a delegate set is erased with the session that it worked for", async () => {
  const clerk = await holdfast.agent({ tools: ["set_timer"], timers: { min_delay_s: 1 } }, ({ input, turn }) =>
    turn === 0 && !input.includes("4242") ? calling("set_timer", { input: "Charge 4242.", in_s: 1 }) : "OK.",
  );
  const agent = await holdfast.agent(
    { delegates: [clerk.name] },
    relaying("delegate", { agent: clerk.name, input: "Later." }),
  );
  await agent.run("Go.", { session: "ada" });
  const inputs = async () =>
    (await holdfast.list(`/v1/runs?agent=${clerk.name}&trigger=timer`)).map(({ input }) => input);
  await expect.poll(inputs).toEqual(["Charge 4242."]);
  await holdfast.http.delete(`/v1/agents/${agent.name}/sessions/ada`);
  await expect.poll(inputs).toEqual([""]);
});
