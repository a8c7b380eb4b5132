import { expect, test } from "vitest";
import { gate, startFaultyHoldfast } from "../../support/holdfast.ts";
import { expensive } from "../../support/replies.ts";

const holdfast = await startFaultyHoldfast();
const { checkpoints } = holdfast;

const echo = ({ input }) => input[0];
const asked = (agent) => agent.calls.map(echo).sort();
const fail = () => Promise.reject(new Error("Away"));

async function expectExactAccounts(agent) {
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
}

test("a job that the Queue delivers again, at once or long after, pays once", async () => {
  const agent = await holdfast.agent({}, echo);
  const sent = [];
  checkpoints.on("jobs", agent.name, (jobs) => {
    sent.push(...jobs, ...jobs);
    return sent;
  });
  const run = await agent.helpers(["a", "b", "c", "d"], { max_concurrent: 2 });

  expect(run.results.map(({ output }) => output)).toEqual(["a", "b", "c", "d"]);
  expect(asked(agent)).toEqual(["a", "b", "c", "d"]);
  await expectExactAccounts(agent);
});

test("a lost job is sent again, and a poisoned one fails only its item, through the dead-letter queue", async () => {
  const agent = await holdfast.agent({}, echo);
  const sent = [];
  checkpoints.on("jobs", agent.name, (jobs) =>
    jobs.flatMap((job) => {
      const isFirst = !sent.includes(job.slot);
      sent.push(job.slot);
      if (job.slot === 0 && isFirst) return [];
      return job.slot === 1 ? [{ ...job, kind: "garbled" }, "not even an address"] : [job];
    }),
  );
  const run = await agent.helpers(["a", "b", "c"]);

  expect(run).toMatchObject({
    status: "failed",
    results: [
      { output: "a" },
      { status: "failed", cost_usd: 0, error: { message: expect.stringContaining("dead-letter") } },
      { output: "c" },
    ],
  });
  expect(sent.filter((slot) => slot === 0)).toHaveLength(2);
  expect(asked(agent)).toEqual(["a", "c"]);
  await expectExactAccounts(agent);
});

test("while Fleet is unreachable, or its answers are lost, a run waits and calls nothing", async () => {
  await Promise.all(
    ["before hold", "after hold"].map(async (place) => {
      const agent = await holdfast.agent();
      const comeBack = checkpoints.on(place, agent.name, fail);
      const run = await holdfast.waiting(await agent.start(), "fleet");
      expect(agent.calls).toEqual([]);

      comeBack();
      expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", cost_estimated: false });
      await expectExactAccounts(agent);
    }),
  );
});

test("a lowered cap binds the next call, though the message that tells Fleet of it is lost and then late", async () => {
  const agent = await holdfast.agent();
  const late = gate();
  const attempts = [fail];
  const comeBack = checkpoints.on("before close", /^$/, () => (attempts.pop() ?? late.wait)());
  await agent.configure({ budget: { daily_usd: 0 } });
  await late.reached();

  const answered = checkpoints.stopAt("after hold", agent.name);
  const run = await agent.start();
  await answered.reached();
  comeBack();
  late.open();
  answered.open();
  expect(await holdfast.ended(run)).toMatchObject({ status: "skipped", error: { code: "budget_exceeded" } });
  expect(agent.calls).toEqual([]);
});

test.each(["before hold", "after hold"])("a cancel that overtakes an ask %s leaves nothing held", async (place) => {
  const agent = await holdfast.agent();
  const stop = checkpoints.stopAt(place, agent.name);
  const answered = place === "before hold" ? checkpoints.stopAt("after hold", agent.name) : stop;
  const run = await agent.start();
  await stop.reached();
  expect(await holdfast.cancel(run)).toMatchObject({ status: "cancelled", cost_usd: 0 });

  stop.open();
  await answered.reached();
  answered.open();
  await expectExactAccounts(agent);
  expect(agent.calls).toEqual([]);
});

test("while the ledger is down runs continue, the check says so, and the rows arrive once it is back", async () => {
  const agent = await holdfast.agent();
  const comeBack = checkpoints.on("before ledger", agent.name, fail);
  const check = async () => (await holdfast.http.get("/v1/costs/check")).body;
  expect((await agent.run()).status).toBe("succeeded");
  expect((await check()).items).toContainEqual(
    expect.objectContaining({ agent: agent.name, account_usd: agent.billUsd(), ledger_usd: 0 }),
  );
  expect((await check()).agrees).toBe(false);

  comeBack();
  await expect.poll(check).toMatchObject({ agrees: true });
});

test("at the fleet's midnight a waiting run resumes, warnings are due again, and a call stays in its own day", async () => {
  await holdfast.settings({ timezone: "Asia/Tokyo" });
  await holdfast.setClock("2099-03-10T12:00:00+09:00");
  const budget = { daily_usd: 0.008, daily_action: "wait", warn_at: [0.5] };
  const agent = await holdfast.agent({ max_output_tokens: 1000, tools: [], budget }, expensive);
  await agent.run();
  await agent.configure({ budget: { ...budget, daily_usd: 0.006 } });
  const run = await holdfast.waiting(await agent.start(), "budget");
  expect(run.waiting.until).toBe("2099-03-10T15:00:00.000Z");

  const late = await holdfast.agent();
  const stop = checkpoints.stopAt("after hold", late.name);
  const lateRun = await late.start();
  await stop.reached();

  await holdfast.setClock(run.waiting.until);
  stop.open();
  await holdfast.cron();
  expect((await holdfast.ended(run)).status).toBe("succeeded");
  await holdfast.ended(lateRun);

  const days = async ({ name }) => (await holdfast.list(`/v1/costs?agent=${name}`)).map(({ day }) => day);
  await expect.poll(() => days(agent)).toEqual(["2099-03-11", "2099-03-10"]);
  await expect.poll(() => days(late)).toEqual(["2099-03-10"]);
  expect(await late.budget()).toMatchObject({ daily: { spent_usd: 0 }, monthly: { spent_usd: late.billUsd() } });
  await expect.poll(() => holdfast.list(`/v1/alerts?agent=${agent.name}&type=budget.warning`)).toHaveLength(2);
});

test("a message that is permanently rejected is parked, and raises an alert", async () => {
  const ops = await holdfast.receiver();
  const agent = await holdfast.agent({ alerts: [{ url: ops.url }] });
  checkpoints.on("before close", agent.name, () => ({ code: "invalid_request", message: "Malformed." }));
  await agent.run();
  await expect
    .poll(() => ops.hits)
    .toMatchObject([{ body: { type: "outbox.parked", data: { reason: "Malformed." } } }]);
});
