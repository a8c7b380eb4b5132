import { describe, expect, test } from "vitest";
import { gate, MODELS, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling, endlessToolCalls, expensive, relaying } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();

/** Each call holds a little over $0.005, and a `dear` one costs a little over $0.005. */
const capped = (budget, reply = expensive, config = {}) =>
  holdfast.agent({ max_output_tokens: 1000, tools: [], budget, ...config }, reply);
const alertsOf = (agent, type) => holdfast.list(`/v1/alerts?agent=${agent.name}&type=${type}`);
const inputOf = ({ input }) => input.split("\n").at(-1);

async function runUntilStopped(agent, options) {
  for (;;) {
    const run = await agent.run("Go.", options);
    if (run.status !== "succeeded") return run;
  }
}

describe("racing runs", () => {
  test("of twenty at once, only as many call as the cap could pay for, and the bill stays within it", async () => {
    const provider = gate();
    const reply = (call) => ({ ...expensive(call), hold: provider.wait() });
    const agent = await capped({ daily_usd: 0.019 }, reply, { max_concurrent_runs: 20 });
    const runs = await Promise.all(Array.from({ length: 20 }, () => agent.start()));
    const waiting = async () => (await Promise.all(runs.map(holdfast.read))).filter((run) => run.waiting).length;
    await expect.poll(waiting).toBe(17);
    await provider.reached(3);
    expect((await agent.budget()).daily.held_usd).toBeLessThanOrEqual(0.019);
    expect(agent.calls).toHaveLength(3);

    provider.open();
    const ended = await Promise.all(runs.map(holdfast.ended));
    expect(agent.billUsd()).toBeLessThanOrEqual(0.019);
    expect(ended.filter(({ status }) => status === "skipped")).toHaveLength(20 - agent.calls.length);
    expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
  });

  test.each(Object.values(MODELS))("nine tenths of a cap are usable on %s", async (model) => {
    const cap = model.includes("gpt") ? 0.0036 : 0.03;
    const reply = ({ limit }) => ({ text: "OK.", usage: { output: Math.min(limit - 1, 700) } });
    const agent = await capped({ daily_usd: cap }, reply, { model, max_concurrent_runs: 12 });
    await Promise.all(Array.from({ length: 12 }, () => agent.run()));
    expect(agent.billUsd()).toBeLessThanOrEqual(cap);
    expect(agent.billUsd()).toBeGreaterThanOrEqual(0.9 * cap);
  });

  test.each([
    ["at their full limit", { daily_usd: 0.009 }],
    ["at a lowered limit", { daily_usd: 0.004 }],
    ["on the fallback model", { daily_usd: 0.0009, daily_action: "fallback", ceiling_multiple: 10 }],
  ])("runs that wait only for open holds go in order of arrival, %s", async (_, budget) => {
    const provider = gate();
    const config = { model: MODELS.anthropic, fallback_model: MODELS["openai-chat"], max_concurrent_runs: 5 };
    if (!budget.daily_action) [config.model, config.fallback_model] = [config.fallback_model, undefined];
    const agent = await capped(budget, () => ({ text: "OK.", hold: provider.wait() }), config);
    const runs = [await agent.start("0")];
    await agent.called();
    for (const input of "1234") runs.push(await holdfast.waiting(await agent.start(input), "hold"));

    provider.open();
    for (const run of runs) {
      const events = await holdfast.events(run);
      expect(events.at(-1).data.status).toBe("succeeded");
      expect(events.filter(({ event }) => event === "run.waiting").length).toBeLessThanOrEqual(2);
    }
    expect(agent.calls.map(inputOf).join("")).toBe("01234");
  });
});

describe("payers", () => {
  test.each([
    ["daily", { daily_usd: 0.011 }, /^\d{4}-\d\d-\d\dT00:00/],
    ["monthly", { monthly_usd: 0.011 }, /-01T00:00/],
    ["session_daily", { per_session_daily_usd: 0.011 }, /T00:00/],
  ])("the %s cap stops a run, which says what was spent and needed, and when it resets", async (cap, budget, reset) => {
    const agent = await capped(budget);
    const { status, error } = await runUntilStopped(agent, { session: "one" });

    expect(agent.calls).toHaveLength(2);
    expect({ status, code: error.code }).toEqual({ status: "skipped", code: "budget_exceeded" });
    expect(error.details).toMatchObject({
      cap,
      cap_usd: 0.011,
      spent_usd: agent.billUsd(),
      resets_at: expect.stringMatching(reset),
    });
    for (const part of ["$0.011", agent.billUsd(), error.details.needed_usd, error.details.resets_at]) {
      expect(error.message).toContain(String(part));
    }
    expect((await agent.run("Go.", { session: "two" })).status).toBe(cap === "session_daily" ? "succeeded" : "skipped");
  });

  test("a run that its own cap stops midway has failed, and the next run has a cap of its own", async () => {
    const agent = await holdfast.agent({ budget: { per_run_usd: 0.02 } }, endlessToolCalls({ usage: { output: 250 } }));
    const run = await agent.run();
    expect(run).toMatchObject({ status: "failed", error: { details: { cap: "per_run", resets_at: null } } });
    expect(agent.billUsd()).toBeLessThanOrEqual(0.02);

    agent.reply("OK.");
    expect((await agent.run()).status).toBe("succeeded");
  });

  test.each([
    ["per_run", { per_run_usd: 0.02 }],
    ["daily", { daily_usd: 0.02 }],
    ["session_daily", { per_session_daily_usd: 0.02 }],
  ])("a parent's %s cap covers what its delegate spends", async (cap, budget) => {
    const child = await holdfast.agent({}, endlessToolCalls({ usage: { output: 250 } }));
    const reply = relaying("delegate", { agent: child.name, input: "Dig." });
    const parent = await holdfast.agent({ delegates: [child.name], budget }, reply);
    const run = await parent.run("Go.", { session: "one" });

    expect((await holdfast.read(run.children[0])).error.details).toMatchObject({ cap, agent: parent.name });
    expect(child.calls.length).toBeGreaterThan(1);
    expect(parent.bill() + child.bill()).toBeLessThanOrEqual(0.02e9);
  });

  test("a cap of zero stops paid calls, and not free ones", async () => {
    const script = { "scripted/free.yaml": "replies: [{turns: [{text: Free.}]}]" };
    const agent = await holdfast.agent({ budget: { daily_usd: 0 } }, "OK.", script);
    expect((await agent.run()).status).toBe("skipped");
    expect(await agent.run("Go.", { model: "scripted/free" })).toMatchObject({ output: "Free.", cost_usd: 0 });
  });
});

describe("near a cap", () => {
  test.each([MODELS.anthropic, MODELS["openai-responses"]])(
    "a long input that fits only by the provider's count is let through on %s",
    async (model) => {
      const agent = await capped({ daily_usd: model.includes("gpt") ? 0.006 : 0.04 }, "OK.", { model });
      await agent.run("Short.");
      expect(agent.script.counts).toEqual([]);

      expect((await agent.run("word ".repeat(20_000))).status).toBe("succeeded");
      expect(agent.script.counts).toHaveLength(1);
      expect(agent.calls[1].limit).toBe(1000);
    },
  );

  test("the output limit is lowered to what is left, and never below 256", async () => {
    const agent = await capped({ daily_usd: 0.003 });
    expect((await agent.run()).status).toBe("succeeded");
    expect(agent.calls[0].limit).toSatisfy((limit) => limit > 256 && limit < 600);
    expect(agent.billUsd()).toBeLessThanOrEqual(0.003);

    const tight = await capped({ daily_usd: 0.00128 });
    expect((await tight.run()).status).toBe("skipped");
  });

  test("an answer that the lowered limit cuts short fails for the cap, and is paid for", async () => {
    const agent = await capped({ daily_usd: 0.003 }, "word ".repeat(700));
    expect(await agent.run()).toMatchObject({
      status: "failed",
      error: { code: "budget_exceeded" },
      cost_usd: agent.billUsd(),
    });
    expect(agent.calls).toHaveLength(1);
  });

  test("text of one token a byte stays within its holds, turn after turn", async () => {
    const agent = await holdfast.agent({ max_output_tokens: 300 }, expensive);
    agent.script.bytesPerToken = 1;
    for (const input of ["鍵".repeat(3000), "🔑".repeat(3000), "Go."]) {
      const [call] = await holdfast.list(`/v1/runs/${(await agent.run(input, { session: "one" })).id}/calls`);
      expect(call.cost_usd).toBeLessThanOrEqual(call.held_usd);
    }
  });
});

describe("actions", () => {
  test("`wait` parks a run at no cost, frees the lock, and goes on where it was once the cap is raised", async () => {
    const costly = { ...calling("read_file", { path: "agent.yaml" }), usage: { output: 999 } };
    const budget = { daily_usd: 0.0063, daily_action: "wait" };
    const agent = await capped(budget, turns(costly, "Done."), { tools: ["read_file"] });
    const run = await holdfast.waiting(await agent.start(), "budget");
    expect(run.tool_calls).toMatchObject([{ status: "ok" }]);
    const { daily } = await agent.budget();
    expect(run.waiting.until).toBe(daily.resets_at);
    expect(daily.held_usd).toBe(0);
    await holdfast.cancel(await holdfast.waiting(await agent.start("Another."), "budget"));

    await agent.configure({ budget: { ...budget, daily_usd: 1 } });
    expect(await holdfast.ended(run)).toMatchObject({ output: "Done.", tool_calls: [{ status: "ok" }] });
    expect(agent.calls).toHaveLength(2);
  });

  test("a child that waits on its parent's cap goes on when that is raised", async () => {
    const child = await capped({}, "Found.", { model: "claude-sonnet-4-6" });
    const budget = { monthly_usd: 0.004, monthly_action: "wait" };
    const reply = relaying("delegate", { agent: child.name, input: "Dig." });
    const parent = await capped(budget, reply, { delegates: [child.name], tools: ["delegate"] });
    const run = await parent.start();
    const { waiting } = await holdfast.waiting(await holdfast.seen(run, "child.started"), "budget");
    expect(waiting.message).toContain(`agent ${parent.name}`);

    await parent.configure({ budget: { ...budget, monthly_usd: 1 } });
    expect((await holdfast.ended(run)).output).toBe("Found.");
  });

  test("`fallback` goes on with the fallback model up to the ceiling, and the first model stays within the cap", async () => {
    const budget = { daily_usd: 0.011, daily_action: "fallback" };
    const agent = await capped(budget, expensive, { fallback_model: MODELS["openai-chat"] });
    const { error } = await runUntilStopped(agent);

    expect(
      agent.calls
        .slice(0, 4)
        .map(({ protocol }) => protocol[0])
        .join(""),
    ).toBe("aaoo");
    expect(error.details).toMatchObject({ cap_usd: 0.011, limit_usd: 0.022 });
    expect(agent.billUsd()).toBeLessThanOrEqual(0.022);
  });

  test("`alert` goes on up to the ceiling, and alerts once at the cap and once there", async () => {
    const agent = await capped({ daily_usd: 0.007, daily_action: "alert", ceiling_multiple: 3 });
    await runUntilStopped(agent);
    await agent.run();

    expect(agent.billUsd()).toSatisfy((bill) => bill > 0.02 && bill <= 0.021);
    expect((await agent.budget()).daily).toMatchObject({ cap_usd: 0.007, limit_usd: 0.021 });
    await expect.poll(() => alertsOf(agent, "budget.exceeded")).toHaveLength(2);
  });

  test("the strictest cap decides when two are in the way", async () => {
    const agent = await capped({ daily_usd: 0, daily_action: "wait", monthly_usd: 0 });
    expect(await agent.run()).toMatchObject({ status: "skipped", error: { details: { cap: "monthly" } } });
  });

  test("each share of `warn_at` is warned of once", async () => {
    const agent = await capped({ daily_usd: 0.027, warn_at: [0.3, 0.9] });
    await runUntilStopped(agent);
    const shares = async () => (await alertsOf(agent, "budget.warning")).map(({ data }) => data.threshold);
    await expect.poll(shares).toEqual([0.9, 0.3]);
  });

  test("a vault's cost_guardrails are caps like any other", async () => {
    const guardrails = "```yaml\ncost_guardrails:\n  enabled: true\n  daily_cap_usd: 0.011\n```\n";
    const agent = await holdfast.agent({ max_output_tokens: 1000, tools: [] }, expensive, { "model.md": guardrails });
    expect((await runUntilStopped(agent)).error.details).toMatchObject({ cap: "daily", cap_usd: 0.011 });
  });
});

describe("critical", () => {
  test("it lifts the agent's day and month for an admin, is audited, and is still charged", async () => {
    const agent = await capped({ daily_usd: 0, monthly_usd: 0 });
    const { http } = await holdfast.token(["run", "write"]);
    expect((await http.post(`/v1/agents/${agent.name}/runs`, { input: "Go.", critical: true })).status).toBe(403);

    const run = await agent.run("Go.", { critical: true });
    expect(run.status).toBe("succeeded");
    expect((await agent.budget()).daily.spent_usd).toBe(agent.billUsd());
    await expect
      .poll(() => holdfast.list(`/v1/audit?agent=${agent.name}&action=run.critical`))
      .toMatchObject([{ actor: "admin", details: { run_id: run.id } }]);
  });

  test("it does not lift the run's cap, and children do not inherit it", async () => {
    const perRun = await capped({ per_run_usd: 0 });
    expect((await perRun.run("Go.", { critical: true })).status).toBe("skipped");

    const child = await holdfast.agent();
    const reply = relaying("delegate", { agent: child.name, input: "Dig." });
    const parent = await holdfast.agent({ delegates: [child.name], budget: { daily_usd: 0 } }, reply);
    expect((await parent.run("Go.", { critical: true })).output).toMatch(/^budget_exceeded/);
    expect(child.calls).toEqual([]);
  });
});

test("a cap that is edited during a run holds from its next call", async () => {
  const provider = gate();
  const agent = await holdfast.agent({}, endlessToolCalls({ hold: provider.wait() }));
  const run = await agent.start();
  await agent.called();
  await agent.configure({ budget: { daily_usd: 0.0001 } });
  provider.open();

  expect(await holdfast.ended(run)).toMatchObject({ status: "failed", error: { code: "budget_exceeded" } });
  expect(agent.calls).toHaveLength(1);
});

test("a bill above its hold is recorded in full, and alerts", async () => {
  const agent = await capped({ daily_usd: 0.01 }, { text: "OK.", usage: { fresh: 50_000 } });
  const run = await agent.run();
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
  await expect
    .poll(() => alertsOf(agent, "budget.breached"))
    .toMatchObject([{ run_id: run.id, data: { cost_usd: agent.billUsd() } }]);
  expect((await agent.run()).status).toBe("skipped");
});

test("a request that was refused costs nothing, and an answer without usage costs its hold", async () => {
  const agent = await capped({}, sequence({ error: { status: 400 } }, { text: "OK.", usage: null }), {
    model: MODELS["openai-chat"],
  });
  expect(await agent.run()).toMatchObject({ status: "failed", cost_usd: 0, cost_estimated: false });

  const run = await agent.run();
  const [call] = await holdfast.list(`/v1/runs/${run.id}/calls`);
  expect(run).toMatchObject({ status: "succeeded", cost_usd: call.held_usd, cost_estimated: true });
  expect(run.cost_usd).toBeGreaterThan(agent.billUsd());
});

test("a paused agent starts nothing, stops a run between steps, and loses neither", async () => {
  const provider = gate();
  const first = { ...calling("read_file", { path: "agent.yaml" }), hold: provider.wait() };
  const agent = await holdfast.agent({ max_concurrent_runs: 2 }, sequence(first, "Done."));
  const begun = await agent.start();
  await agent.called();
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`);
  const later = [await agent.start(), await agent.helpers(["a"], { wait_s: 0 })];
  provider.open();

  expect((await holdfast.waiting(begun, "paused")).tool_calls).toMatchObject([{ status: "pending" }]);
  for (const run of later) expect((await holdfast.read(run)).status).toBe("queued");
  await expect(agent.run("Now.", { on_busy: "reject" })).rejects.toThrow("paused");
  expect(agent.calls).toHaveLength(1);

  await holdfast.http.post(`/v1/agents/${agent.name}/resume`);
  for (const run of [begun, ...later]) expect((await holdfast.ended(run)).output ?? "Done.").toBe("Done.");
  expect(agent.calls).toHaveLength(4);
});
