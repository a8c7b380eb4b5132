import { describe, expect, test } from "vitest";
import { gate, MODELS, never, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";
import { calling, relaying } from "../../support/replies.ts";
import { pending, refundAgent } from "../tools/refund-agent.ts";

const holdfast = await sharedHoldfast();

const asking = (name) => relaying("delegate", { agent: name, input: "Dig." });
const above = ({ name }, config = {}) => holdfast.agent({ delegates: [name], ...config }, asking(name));
const sumUsd = (...agents) => agents.reduce((sum, agent) => sum + agent.bill(), 0) / 1e9;
const delegate = (agent, targets, options = {}) =>
  holdfast.http.post(`/v1/agents/${agent.name}/delegations`, {
    delegations: targets.map(({ name }) => ({ agent: name, input: "Dig." })),
    ...options,
  });

describe("delegates", () => {
  test("a child works from its own folder, and is paid for at its own accounts and its parent's", async () => {
    const child = await holdfast.agent({}, relaying("read_file", { path: "wiki/fact.md" }), { "wiki/fact.md": "Tin." });
    const parent = await above(child);
    const run = await parent.run("A private question.");

    expect(run).toMatchObject({
      output: "Tin.",
      cost_usd: sumUsd(parent, child),
      children: [{ agent: child.name, trigger: "delegate", status: "succeeded", cost_usd: child.billUsd() }],
    });
    expect((await holdfast.read(run.children[0])).parent_run_id).toBe(run.id);
    expect(child.calls[0].text).not.toContain("A private question.");
    expect((await child.budget()).daily.spent_usd).toBe(child.billUsd());
    expect((await parent.budget()).daily.spent_usd).toBe(run.cost_usd);
  });

  test("a child is under its own gate, whatever its parent may do", async () => {
    const child = await holdfast.agent({ deny: ["read_file"] }, relaying("read_file", { path: "agent.yaml" }));
    expect((await (await above(child, { permission_mode: "yolo" })).run()).output).toMatch(/^denied/);
  });

  test("delegating again does not repeat, unasked, a call whose outcome is unknown", async () => {
    const { agent: child, server } = await refundAgent(holdfast, { permission_mode: "yolo", answer: { status: 504 } });
    const again = calling("delegate", { agent: child.name, input: "Refund." });
    const parent = await holdfast.agent({ delegates: [child.name] }, turns(again, again, "Done."));
    const run = await parent.start();

    expect((await pending(holdfast, child)).why).toContain("unknown outcome");
    expect(server.hits).toHaveLength(1);
    await holdfast.cancel(run);
  });

  test("the model is told when its target is itself, not in the roster, or not there", async () => {
    const [stranger, parent] = await Promise.all([holdfast.agent(), holdfast.agent({ delegates: ["nobody"] })]);
    for (const [name, code] of [
      [parent.name, "self_delegation"],
      [stranger.name, "not_in_roster"],
      ["nobody", "not_found"],
    ]) {
      parent.reply(asking(name));
      expect((await parent.run()).output).toMatch(new RegExp(`^${code}`));
    }
    expect(stranger.calls).toEqual([]);
  });

  test("delegation is one level deep, unless the agent at the top allows more", async () => {
    const bottom = await holdfast.agent({}, "Bedrock.");
    const top = await above(await above(bottom, { max_delegation_depth: 3 }));
    expect((await top.run()).output).toMatch(/^nested_delegation/);
    await top.configure({ max_delegation_depth: 2 });
    expect((await top.run()).output).toBe("Bedrock.");
  });

  test("two agents that delegate to each other at once do not deadlock", async () => {
    const names = [uniqueName("agent"), uniqueName("agent")];
    const provider = gate();
    const replyFor = (other) => (call) =>
      call.input.endsWith("Dig.")
        ? "Dug."
        : call.turn > 0
          ? call.results[0]
          : { ...asking(other)(call), hold: provider.wait() };
    const agents = await Promise.all(
      names.map((name, at) => holdfast.agent({ name, delegates: [names[1 - at]] }, replyFor(names[1 - at]))),
    );
    const runs = Promise.all(agents.map((agent) => agent.run()));
    await provider.reached(2);
    provider.open();
    expect(await runs).toMatchObject([{ output: "Dug." }, { output: "Dug." }]);
  });

  test("cancel reaches the whole tree, and what was cut off is added to the top run's cost", async () => {
    const bottom = await holdfast.agent({}, { hold: never });
    const middle = await above(bottom);
    const top = await above(middle, { max_delegation_depth: 2 });
    const run = await top.start();
    const call = await bottom.called();
    await holdfast.cancel(run);
    await call.ended;

    const child = await holdfast.ended((await holdfast.read(run)).children[0]);
    expect([child, await holdfast.ended(child.children[0])]).toMatchObject([
      { status: "cancelled" },
      { status: "cancelled" },
    ]);
    const { daily } = await top.budget();
    expect(daily.held_usd).toBe(0);
    await expect
      .poll(() => holdfast.read(run))
      .toMatchObject({ cost_usd: daily.spent_usd, cost_estimated: true, children: [{ status: "cancelled" }] });
  });

  test("a child that is cancelled on its own is an error to its parent, not an answer", async () => {
    const child = await holdfast.agent({}, { hold: never });
    const run = await (await above(child)).start();
    await child.called();
    await holdfast.cancel(await holdfast.seen(run, "child.started"));
    expect(await holdfast.ended(run)).toMatchObject({
      output: expect.stringMatching(/^cancelled/),
      tool_calls: [{ status: "error" }],
    });
  });
});

describe("delegating from host code", () => {
  test("results come in order, and one failure keeps the others", async () => {
    const children = await Promise.all(
      ["One.", { error: { status: 400 } }, "Three."].map((reply) => holdfast.agent({}, reply)),
    );
    const parent = await holdfast.agent({ delegates: children.map(({ name }) => name) });
    expect((await delegate(parent, children)).body).toMatchObject({
      status: "failed",
      cost_usd: sumUsd(...children),
      results: [{ output: "One." }, { error: { code: "provider_error" } }, { output: "Three." }],
    });
    expect((await delegate(children[0], [parent])).body.error.code).toBe("not_in_roster");
  });

  test("it is skipped entirely if the first calls do not all fit", async () => {
    const child = await holdfast.agent({ max_output_tokens: 1000, tools: [] });
    const parent = await holdfast.agent({ delegates: [child.name], budget: { daily_usd: 0.012 } });
    const { body } = await delegate(parent, [child, child, child]);
    expect(body).toMatchObject({ status: "skipped", children: [], error: { details: { cap: "daily", would_fit: 2 } } });
    expect(child.calls).toEqual([]);
  });

  test("a timeout reaches children that have not begun, and frees what was held for them", async () => {
    const child = await holdfast.agent();
    const parent = await holdfast.agent({ delegates: [child.name] });
    await holdfast.http.post(`/v1/agents/${child.name}/pause`);
    const { body } = await delegate(parent, [child, child], { timeout_s: 1 });

    expect(body.status).toBe("timed_out");
    expect(await Promise.all(body.children.map(holdfast.ended))).toMatchObject([
      { status: "cancelled" },
      { status: "cancelled" },
    ]);
    expect((await parent.budget()).daily).toMatchObject({ spent_usd: 0, held_usd: 0 });
  });
});

describe("sub-agents", () => {
  /** `own` answers the sub-agent's calls, and the parent passes on what it says. */
  async function withScout(keys, own, config = {}) {
    const cue = uniqueName("scouting");
    const parent = relaying("scout", { input: "Look." });
    const agent = await holdfast.agent({}, (call) => (call.system.includes(cue) ? own(call) : parent(call)));
    const scout = { description: "Looks", instructions: `${agent.cue} ${cue}`, ...keys };
    await agent.configure({ instructions: "You are the chief.", subagents: { scout }, ...config });
    return { agent, scouted: () => agent.calls.filter(({ system }) => system.includes(cue)) };
  }

  test("it has its own prompt, model and tools, and its conversation stays its own", async () => {
    const keys = { model: MODELS["openai-chat"], tools: ["read_file"] };
    const { agent, scouted } = await withScout(keys, turns({ text: "Aside.", ...calling("atomic_capture") }, "Seen."));
    const run = await agent.run("A private question.", { session: "s" });

    expect(run).toMatchObject({ output: "Seen.", cost_usd: agent.billUsd(), children: [{ trigger: "subagent" }] });
    expect(scouted()[1]).toMatchObject({
      protocol: "openai-chat",
      tools: [{ name: "read_file" }],
      results: [expect.stringMatching(/^unknown_tool/)],
    });
    expect(scouted()[0].text).not.toMatch(/private question|the chief/);
    expect(agent.calls.at(-1).text).not.toContain("Aside.");
  });

  test("it has no tool that its parent's run lacks, or that its agent denies", async () => {
    const { agent } = await withScout({}, relaying("read_file", { path: "agent.yaml" }), { deny: ["read_file"] });
    expect((await agent.run()).output).toMatch(/^denied/);
    expect((await agent.run("Go.", { tools: ["scout"] })).output).toMatch(/^unknown_tool/);
  });

  test("near its step limit it is told to answer, and at the limit it can call no tool", async () => {
    const own = ({ body }) =>
      body.tool_choice?.type === "none" ? "So far." : calling("read_file", { path: "agent.yaml" });
    const { agent, scouted } = await withScout({ max_steps: 4 }, own);
    expect((await agent.run()).output).toBe("So far.");
    expect(scouted().map(({ text }) => text.includes("no steps left"))).toEqual([false, false, true, true]);
  });
});
