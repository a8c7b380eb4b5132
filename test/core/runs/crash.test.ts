import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { never, sequence, startFaultyHoldfast, turns } from "../../support/holdfast.ts";
import { startReceiver } from "../../support/receiver.ts";
import { calling, relaying } from "../../support/replies.ts";

const holdfast = await startFaultyHoldfast();
const { checkpoints } = holdfast;

const STALLED = { text: "Lost words", stall: {} };
const nanos = (dollars) => Math.round(dollars * 1e9);
const states = (agent) => agent.calls.map(({ state }) => state);

let toolServerAnswers = false;
const toolServer = await startReceiver(({ path }) => (path.endsWith("slow") && !toolServerAnswers ? never : {}));
afterAll(toolServer.close);
const hitsOf = (agent) => toolServer.hits.filter(({ path }) => path.startsWith(`/${agent.name}/`));
const toolsHit = (agent) => hitsOf(agent).map(({ path }) => path.split("/").at(-1));

/** An agent with HTTP tools. Those whose name begins with `slow` get no answer before the kill. */
async function withTools(tools, reply) {
  const agent = await holdfast.agent({ permission_mode: "yolo" }, reply);
  const entry = ([name, keys]) => [
    name,
    { description: name, url: `${toolServer.url}/${agent.name}/${name}`, ...keys },
  ];
  await agent.configure({ http_tools: Object.fromEntries(Object.entries(tools).map(entry)) });
  return agent;
}

/** Starts a run, and returns it once it has stopped at that checkpoint. */
async function stoppedAt(place, agent, call = "") {
  const stop = checkpoints.stopAt(place, `${agent.name}.*${call}$`);
  const run = await agent.start();
  await stop.reached();
  return { agent, run };
}

async function inTool(keys, reply = relaying("slow")) {
  const agent = await withTools({ slow: keys, send: {} }, reply);
  const run = await agent.start();
  await vi.waitUntil(() => toolsHit(agent).includes("slow"), { timeout: 20_000 });
  return { agent, run };
}

async function midStream(agent) {
  const run = await agent.start();
  await holdfast.seen(run, "text.delta");
  return { agent, run };
}

/** Each leaves a run at one boundary, so that one kill catches them all. */
const BOUNDARIES = {
  async accepted() {
    const { agent, run: first } = await stoppedAt("before hold", await holdfast.agent());
    return { agent, first, run: await agent.start("Second.") };
  },
  held: async () => stoppedAt("after hold", await holdfast.agent()),
  streaming: async () => midStream(await holdfast.agent({}, sequence(STALLED, "Whole."))),
  alwaysStreaming: async () => midStream(await holdfast.agent({}, STALLED)),
  answered: async () => stoppedAt("before close", await holdfast.agent(), "/1"),
  settled: async () => stoppedAt("after close", await holdfast.agent(), "/1"),
  beforeTool: () => inTool({ risk: "read_only" }, turns({ calls: [{ name: "slow" }, { name: "send" }] }, "Done.")),
  idempotent: () => inTool({ idempotent: true }),
  sideEffect: () => inTool({}),
  async afterTool() {
    const reply = turns({ thinking: "I should send it.", ...calling("send") }, "Done.");
    return stoppedAt("before hold", await withTools({ send: {} }, reply), "/2");
  },
  unbooked: async () => stoppedAt("before ledger", await holdfast.agent()),
  booked: async () => stoppedAt("after ledger", await holdfast.agent()),
  async delegated() {
    const child = await withTools({ send: {} }, sequence(calling("send"), { hold: never }, "Sent."));
    const agent = await holdfast.agent(
      { delegates: [child.name] },
      relaying("delegate", { agent: child.name, input: "Send it." }),
    );
    const run = await agent.start();
    await child.called(2);
    return { agent, run, child };
  },
  async childAsking() {
    const child = await withTools(
      { send: {}, pay: { risk: "high_risk" } },
      turns(calling("send"), calling("pay"), "Paid."),
    );
    const agent = await holdfast.agent(
      { delegates: [child.name] },
      relaying("delegate", { agent: child.name, input: "Pay." }),
    );
    const run = await agent.start();
    const approval = await holdfast.seen(await holdfast.seen(run, "child.started"), "approval.requested");
    return { agent, run, child, approval };
  },
  async helpers() {
    const agent = await holdfast.agent({}, sequence("First.", { hold: never }, "Later."));
    const run = await agent.helpers(["a", "b", "c"], { max_concurrent: 1, wait_s: 0 });
    await agent.called(2);
    return { agent, run };
  },
};

describe("kill -9", () => {
  const at = {};
  const ended = ({ run }) => holdfast.ended(run);

  beforeAll(async () => {
    await Promise.all(
      Object.entries(BOUNDARIES).map(async ([name, reach]) => {
        at[name] = await reach();
      }),
    );
    await holdfast.kill();
    checkpoints.clear();
    toolServerAnswers = true;
    await holdfast.start();
  });

  test("runs that were only accepted start unprompted, in order, and call once", async () => {
    const { agent, first } = at.accepted;
    await agent.called(2);
    expect([await holdfast.ended(first), await ended(at.accepted)]).toMatchObject([
      { status: "succeeded" },
      { status: "succeeded" },
    ]);
    expect(agent.calls.map(({ input }) => input.split("\n").at(-1))).toEqual(["Go.", "Second."]);
  });

  test.each([
    ["a hold that was taken and not sent", "held"],
    ["an answer that had not reached the accounts", "answered"],
    ["a settlement that was not confirmed", "settled"],
    ["a run that the ledger had no rows of", "unbooked"],
    ["rows that the ledger had not confirmed", "booked"],
  ])("%s is paid for once, exactly", async (_, boundary) => {
    const { agent } = at[boundary];
    const run = await ended(at[boundary]);
    expect(run).toMatchObject({ status: "succeeded", cost_usd: agent.billUsd(), cost_estimated: false });
    expect(states(agent)).toEqual(["answered"]);
    expect((await agent.budget()).daily).toMatchObject({ spent_usd: agent.billUsd(), held_usd: 0 });
    await expect
      .poll(() => holdfast.list(`/v1/costs?agent=${agent.name}`))
      .toMatchObject([{ calls: 1, cost_usd: agent.billUsd() }]);
  });

  test("a stream that was cut is charged its hold, discarded, and called again", async () => {
    const { agent, run } = at.streaming;
    expect(await ended(at.streaming)).toMatchObject({ status: "succeeded", output: "Whole.", cost_estimated: true });
    const [lost, whole] = await holdfast.list(`/v1/runs/${run.id}/calls`);
    expect(lost).toMatchObject({ status: "discarded", cost_usd: lost.held_usd, cost_estimated: true });
    expect(nanos(whole.cost_usd)).toBe(agent.calls[1].nanos);
    expect(agent.calls[1].text).toBe(agent.calls[0].text);

    const names = (await holdfast.events(run)).map(({ event }) => event);
    expect(names.slice(0, 6).join(" ")).toBe(
      "run.started model.started text.delta model.discarded run.interrupted model.started",
    );
  });

  test("a read-only tool runs again, and the call that had not begun runs once", async () => {
    const run = await ended(at.beforeTool);
    expect(run.tool_calls).toMatchObject([{ status: "ok" }, { status: "ok" }]);
    expect(toolsHit(at.beforeTool.agent)).toEqual(["slow", "slow", "send"]);
    expect(states(at.beforeTool.agent)).toEqual(["answered", "answered"]);
  });

  test("an idempotent tool runs again under the same key", async () => {
    expect((await ended(at.idempotent)).tool_calls).toMatchObject([{ status: "ok" }]);
    const keys = hitsOf(at.idempotent.agent).map(({ headers }) => headers["idempotency-key"]);
    expect(keys).toEqual([expect.any(String), keys[0]]);
  });

  test("a tool with side effects ran once, and the model is told that its outcome is unknown", async () => {
    expect(await ended(at.sideEffect)).toMatchObject({
      output: expect.stringMatching(/^outcome_unknown/),
      tool_calls: [{ status: "unknown" }],
    });
    expect(toolsHit(at.sideEffect.agent)).toEqual(["slow"]);
  });

  test("a finished tool is not run again, and an 8 KB signature goes back as it came", async () => {
    const { agent } = at.afterTool;
    expect(await ended(at.afterTool)).toMatchObject({ output: "Done.", cost_usd: agent.billUsd() });
    expect(toolsHit(agent)).toEqual(["send"]);
    expect(agent.calls[1].messages[1].thinking[0].signature).toHaveLength(8000);
    expect(agent.script.refusals).toEqual([]);
  });

  test("a child resumes from its own last step, and its parent gets the answer", async () => {
    const { agent, child } = at.delegated;
    expect(await ended(at.delegated)).toMatchObject({ output: "Sent.", children: [{ status: "succeeded" }] });
    expect(toolsHit(child)).toEqual(["send"]);
    expect(states(agent)).toEqual(["answered", "answered"]);
  });

  test("a child that waited for approval does not repeat its first tool, and two approvals run the second once", async () => {
    const { child, approval } = at.childAsking;
    const approve = () => holdfast.http.post(`/v1/approvals/${approval.id}`, { decision: "approve" });
    expect((await Promise.all([approve(), approve()])).map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await ended(at.childAsking)).output).toBe("Paid.");
    expect(toolsHit(child)).toEqual(["send", "pay"]);
  });

  test("a batch keeps its finished helpers, and repeats only the one that was interrupted", async () => {
    const { results } = await ended(at.helpers);
    expect(results.map(({ output }) => output)).toEqual(["First.", "Later.", "Later."]);
    expect(at.helpers.agent.calls.map(({ input }) => input[0]).sort()).toEqual(["a", "b", "b", "c"]);
  });

  test("a paused fleet stays paused through a restart", async () => {
    toolServerAnswers = false;
    const reply = turns({ calls: [{ name: "slow" }, { name: "send" }] }, "Done.");
    const beforeTool = await inTool({ risk: "read_only" }, reply);
    const beforeCall = await stoppedAt("before hold", await holdfast.agent());
    await at.alwaysStreaming.agent.called(2);
    await holdfast.http.post("/v1/pause");

    await holdfast.kill();
    checkpoints.clear();
    toolServerAnswers = true;
    await holdfast.start();
    try {
      for (const { run } of [beforeTool, beforeCall, at.alwaysStreaming]) await holdfast.waiting(run, "paused");
      expect(beforeCall.agent.calls).toEqual([]);
      expect(toolsHit(beforeTool.agent)).toEqual(["slow"]);
    } finally {
      await holdfast.http.post("/v1/resume");
    }
    for (const boundary of [beforeTool, beforeCall]) expect((await ended(boundary)).status).toBe("succeeded");
  });

  test("a run that is killed in every attempt pays for each, and fails after the third", async () => {
    const { agent, run } = at.alwaysStreaming;
    await agent.called(3);
    await holdfast.restart();

    const { error, cost_usd } = await holdfast.ended(run);
    const calls = await holdfast.list(`/v1/runs/${run.id}/calls`);
    expect(error.code).toBe("too_many_attempts");
    expect(agent.calls).toHaveLength(3);
    expect(nanos(cost_usd)).toBe(3 * nanos(calls[0].held_usd));
  });

  test("afterwards no hold is open, the ledger agrees with the accounts, and only estimates exceed the bill", async () => {
    const check = async () => (await holdfast.http.get("/v1/costs/check")).body;
    await expect.poll(check).toMatchObject({ agrees: true, open_holds: 0 });
    await expect.poll(() => holdfast.list("/v1/runs")).toSatisfy((runs) => runs.every(({ ended_at }) => ended_at));

    const agents = [...Object.values(at).map(({ agent }) => agent), at.delegated.child, at.childAsking.child];
    const costs = await holdfast.list("/v1/costs?group_by=agent");
    for (const { name, calls } of agents) {
      const booked = costs.find(({ agent }) => agent === name);
      const billed = (answered) =>
        calls.filter(({ state }) => (state === "answered") === answered).reduce((sum, call) => sum + call.nanos, 0);
      expect(booked.calls).toBe(calls.length);
      expect(nanos(booked.cost_usd) - nanos(booked.estimated_usd)).toBe(billed(true));
      expect(nanos(booked.estimated_usd)).toBeGreaterThanOrEqual(billed(false));
    }
  });
});
