import { expect, test } from "vitest";
import { gate, never, sharedHoldfast } from "../../support/holdfast.ts";
import { asked, calling, decide, listed, localTool, runnerName, schemaOf, serve, trusting } from "./support.ts";

const holdfast = await sharedHoldfast();

const waitingFor = (run, reason) => expect.poll(async () => (await holdfast.read(run)).waiting?.reason).toBe(reason);

test("a runner's tool is high_risk, so it asks even in yolo mode and under allow", async () => {
  const name = runnerName();
  const wipe = localTool("wipe", ({ input }) => `wiped ${input.disk}`);
  await serve(holdfast, name, [wipe]);
  const config = { runners: { [name]: {} }, permission_mode: "yolo", allow: [`${name}__*`] };
  const agent = await holdfast.agent(config, calling(name, ["wipe", { disk: "b" }]));

  const run = await agent.start();
  const approval = await asked(holdfast, run);
  expect(approval).toMatchObject({ tool: `${name}__wipe`, risk: "high_risk", input: { disk: "b" } });
  expect(wipe.calls).toEqual([]);

  await decide(holdfast, approval, "approve");
  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok", output: "wiped b" }]);
  expect(wipe.calls).toMatchObject([{ agent: agent.name, run_id: run.id }]);
});

test("a call that a rule denies, or whose input does not fit, never reaches the machine", async () => {
  const name = runnerName();
  const pay = localTool("pay", undefined, { input_schema: schemaOf({ amount: { type: "number" } }) });
  await serve(holdfast, name, [pay]);
  const agent = await holdfast.agent(
    { ...trusting(name, ["pay"]), deny: [{ tool: `${name}__pay`, when: { amount: { above: 50 } } }] },
    calling(name, ["pay", { amount: 51 }], ["pay", { amount: "all" }], ["pay", { amount: 5 }]),
  );

  expect((await agent.run()).tool_calls.map(({ status }) => status)).toEqual(["denied", "error", "ok"]);
  expect(pay.calls.map(({ input }) => input)).toEqual([{ amount: 5 }]);
});

test.each([
  ["tool", (name) => `${name}__pya`, "matches none"],
  ["input", (name) => ({ tool: `${name}__pay`, when: { amuont: 5 } }), "did you mean `amount`"],
])("a rule with a misspelt %s withholds the runner's tools", async (_, rule, warning) => {
  const name = runnerName();
  const pay = localTool("pay", undefined, { input_schema: schemaOf({ amount: { type: "number" } }) });
  await serve(holdfast, name, [pay]);
  const agent = await holdfast.agent({ ...trusting(name, ["pay"]), deny: [rule(name)] }, calling(name, ["pay"]));

  expect((await agent.run()).warnings).toEqual([expect.stringContaining(warning)]);
  expect(pay.calls).toEqual([]);
});

test("a runner that has never connected is a warning in the run", async () => {
  const agent = await holdfast.agent({ runners: { [runnerName()]: {} } });
  expect(await agent.run()).toMatchObject({
    status: "succeeded",
    warnings: [expect.stringMatching(/never connected/)],
  });
});

test("a run waits while its runner is disconnected, without holding up the agent, and goes on when it is back", async () => {
  const name = runnerName();
  const build = localTool("build");
  await (await serve(holdfast, name, [build])).stop();
  const agent = await holdfast.agent(trusting(name, ["build"]), calling(name, ["build"]));

  const run = await agent.start();
  await waitingFor(run, "runner");
  agent.reply("Hello.");
  expect(await agent.run()).toMatchObject({ status: "succeeded" });

  await serve(holdfast, name, [build]);
  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok" }]);
  expect(build.calls).toHaveLength(1);
});

test("at the deadline the model is told that nothing ran", async () => {
  const name = runnerName();
  await (await serve(holdfast, name, [localTool("build")])).stop();
  const agent = await holdfast.agent(trusting(name, ["build"], { wait_s: 0.2 }), calling(name, ["build"]));

  expect((await agent.run()).tool_calls).toMatchObject([
    { status: "error", output: expect.stringContaining("did not connect within 0.2 seconds, so nothing ran") },
  ]);
});

test("time spent paused does not count against the wait for a runner", async () => {
  const name = runnerName();
  const build = localTool("build");
  await (await serve(holdfast, name, [build])).stop();
  const agent = await holdfast.agent(trusting(name, ["build"], { wait_s: 2 }), calling(name, ["build"]));
  const run = await agent.start();
  await waitingFor(run, "runner");
  await holdfast.http.post(`/v1/agents/${agent.name}/pause`);
  expect((await holdfast.http.get(`/v1/runs/${run.id}?wait_s=2`)).body.waiting.reason).toBe("paused");

  await holdfast.http.post(`/v1/agents/${agent.name}/resume`);
  await waitingFor(run, "runner");
  await serve(holdfast, name, [build]);
  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "ok" }]);
});

test("an approval does not carry over to a tool that changed while the runner was disconnected", async () => {
  const name = runnerName();
  await (await serve(holdfast, name, [localTool("deploy", undefined, { fingerprint: "staging" })])).stop();
  const agent = await holdfast.agent({ runners: { [name]: {} } }, calling(name, ["deploy"]));
  const run = await agent.start();
  await decide(holdfast, await asked(holdfast, run), "approve");
  await waitingFor(run, "runner");

  const changed = localTool("deploy", undefined, { fingerprint: "production" });
  await serve(holdfast, name, [changed]);
  await decide(holdfast, await asked(holdfast, run, 2), "deny");

  expect((await holdfast.ended(run)).tool_calls).toMatchObject([{ status: "denied" }]);
  expect(changed.calls).toEqual([]);
});

test("a runner lost in a call is an unknown outcome, and the next try needs approval", async () => {
  const name = runnerName();
  const send = localTool("send", () => never);
  const runner = await serve(holdfast, name, [send]);
  const agent = await holdfast.agent(trusting(name, ["send"]), calling(name, ["send"], ["send", { again: true }]));
  const run = await agent.start();
  await expect.poll(() => send.calls).toHaveLength(1);

  await runner.stop();
  await serve(holdfast, name, [send]);
  await decide(holdfast, await asked(holdfast, run), "deny");

  expect((await holdfast.ended(run)).tool_calls).toMatchObject([
    { status: "unknown", output: expect.stringMatching(/^outcome_unknown: The runner was lost/) },
    { status: "denied" },
  ]);
  expect(send.calls).toHaveLength(1);
});

test("a call that is never answered is stopped at its limit, with an unknown outcome", async () => {
  const name = runnerName();
  const stuck = localTool("stuck", () => never);
  await serve(holdfast, name, [stuck]);
  const agent = await holdfast.agent(trusting(name, ["stuck"], { timeout_s: 0.1 }), calling(name, ["stuck"]));

  expect((await agent.run()).tool_calls).toMatchObject([
    { status: "unknown", output: expect.stringContaining("limit of 0.1 seconds") },
  ]);
  await expect.poll(() => stuck.calls[0].signal.aborted).toBe(true);
});

test("a tool whose schema cannot be checked does not run, and the run goes on", async () => {
  const name = runnerName();
  const find = localTool("find", undefined, { input_schema: schemaOf({ id: { pattern: "(?P<id>.+)" } }) });
  await serve(holdfast, name, [find]);
  const agent = await holdfast.agent(trusting(name, ["find"]), calling(name, ["find", { id: "a" }]));

  expect(await agent.run()).toMatchObject({ status: "succeeded", tool_calls: [{ status: "error" }] });
  expect(find.calls).toEqual([]);
});

test("cancelling a run stops its call, and no other", async () => {
  const name = runnerName();
  const held = gate();
  const work = localTool("work", () => held.wait());
  await serve(holdfast, name, [work]);
  const agent = await holdfast.agent({ ...trusting(name, ["work"]), max_concurrent_runs: 2 }, calling(name, ["work"]));
  const [cancelled, other] = [await agent.start(), await agent.start()];
  await held.reached(2);

  await holdfast.cancel(cancelled);
  const stopped = () => work.calls.filter(({ signal }) => signal.aborted).map(({ run_id }) => run_id);
  await expect.poll(stopped).toEqual([cancelled.id]);
  held.open("finished");
  expect((await holdfast.ended(other)).tool_calls).toMatchObject([{ status: "ok", output: "finished" }]);
});

test("10 MB of multibyte output arrives complete", async () => {
  const name = runnerName();
  const text = `x${"😀é語".repeat(1_120_000)}`;
  await serve(holdfast, name, [localTool("dump", () => text)]);
  const agent = await holdfast.agent(trusting(name, ["dump"]), calling(name, ["dump"]));

  const run = await agent.run();
  const [, ref] = /tool-output\/[^/]+\/([^\]]+)\]/.exec(run.tool_calls[0].output);
  const whole = await holdfast.http.get(`/v1/runs/${run.id}/outputs/${ref}`);
  expect(whole.text === text).toBe(true);
});

test("the prompt ranks the tiers when there is a choice, and odd names are made legal", async () => {
  const name = runnerName();
  const tools = [
    localTool("click", undefined, { tier: "screen" }),
    localTool("open", undefined, { tier: "browser" }),
    localTool("page.get"),
    localTool("page_get"),
    localTool("x".repeat(128)),
  ];
  await serve(holdfast, name, tools);
  const agent = await holdfast.agent({ runners: { [name]: {} }, tools: [] });
  await agent.run();
  await agent.configure({ disabled_tools: [`${name}__click`, `${name}__open`] });
  await agent.run();

  const [mixed, plain] = agent.calls;
  expect(mixed.system).toContain(
    `1. API: every tool not named below\n2. Browser: ${name}__open\n3. Screen: ${name}__click`,
  );
  expect(plain.system).not.toContain("tiers");
  expect(new Set(mixed.tools.map((tool) => tool.name).filter((legal) => /^[\w-]{1,64}$/.test(legal))).size).toBe(5);
  expect(await listed(holdfast, name)).toMatchObject({ connected: true, used_by: [agent.name] });
});
