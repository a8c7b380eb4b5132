import { expect, test } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";

const holdfast = await startHoldfast({ settings: { prices: { "remote/paid": { input: 1, output: 5 } } } });

const pendingCalls = (agent, query = "") => holdfast.list(`/v1/agents/${agent.name}/remote-calls${query}`);
const nextCall = async (agent) => (await pendingCalls(agent, "?wait_s=30"))[0];
const answer = (call, reply, { http } = holdfast) => http.post(`/v1/remote-calls/${call.id}`, reply);
const remoteAgent = (config = {}) =>
  holdfast.agent({ model: "remote/me", ...config }, "", { "workspace/plan.md": "Ship it." });

test("a responder calls a tool and answers after a restart, and a repeated reply is rejected", async () => {
  const agent = await remoteAgent();
  const waiting = nextCall(agent);
  const run = await agent.start("What is next?");
  const first = await waiting;
  expect(first).toMatchObject({ run_id: run.id, status: "pending", request: { model: "me" } });
  expect(first.request.messages).toEqual([{ role: "user", text: expect.stringContaining("What is next?") }]);
  expect(first.request.tools.map(({ name }) => name)).toContain("read_file");

  const look = { tool_calls: [{ name: "read_file", input: { path: "workspace/plan.md" } }] };
  expect((await answer(first, look)).body).toMatchObject({ status: "answered", answered_by: "admin" });
  const second = await nextCall(agent);
  expect(second.request.messages.at(-1)).toMatchObject({ role: "tool", text: expect.stringContaining("Ship it.") });
  expect((await answer(first, look)).body.error.code).toBe("already_decided");

  await holdfast.restart();
  expect(await pendingCalls(agent)).toEqual([second]);
  await answer(second, { text: "Shipping." });
  expect(await holdfast.ended(run)).toMatchObject({ output: "Shipping.", cost_usd: 0, cost_estimated: false });
  expect(await holdfast.seen(run, "text.delta")).toEqual({ text: "Shipping." });
  expect(await pendingCalls(agent)).toEqual([]);
});

test("waiting frees the agent's lock, and each reply goes to its own run", async () => {
  const agent = await remoteAgent();
  const runs = [await agent.start("One."), await agent.start("Two.")];
  for (const run of runs) await holdfast.waiting(run, "remote");
  const [one, two] = await pendingCalls(agent);
  await answer(two, { text: "Second." });
  await answer(one, { text: "First." });
  expect(await Promise.all(runs.map(holdfast.ended))).toMatchObject([{ output: "First." }, { output: "Second." }]);
});

test("a message that arrives during a pending call is in the next request", async () => {
  const agent = await remoteAgent();
  const run = await agent.start();
  const call = await nextCall(agent);
  await holdfast.http.post(`/v1/runs/${run.id}/messages`, { input: "In Dutch." });
  expect(await pendingCalls(agent)).toEqual([call]);
  await answer(call, { text: "Yes." });
  expect((await nextCall(agent)).request.messages.slice(-2)).toMatchObject([
    { text: "Yes." },
    { text: expect.stringContaining("In Dutch.") },
  ]);
});

test("only a runner's token for that agent may reply, and a cancelled call accepts no reply", async () => {
  const agent = await remoteAgent();
  const run = await agent.start();
  const call = await nextCall(agent);
  for (const token of [await holdfast.token(["read", "run", "approve"]), await holdfast.token(["runner"], ["other"])])
    expect((await answer(call, { text: "No." }, token)).status).toBe(403);
  const responder = await holdfast.token(["runner"], [agent.name]);
  expect((await answer(call, {}, responder)).status).toBe(400);
  expect((await answer({ id: `${run.id}.0` }, { text: "No." }, responder)).status).toBe(404);

  await holdfast.cancel(run);
  expect((await answer(call, { text: "Late." }, responder)).body.error.code).toBe("conflict");
  expect((await responder.http.get(`/v1/remote-calls/${call.id}`)).body.status).toBe("void");
});

test("a priced call is held while it waits, and cannot bill more than that", async () => {
  const agent = await remoteAgent({ model: "remote/paid", max_output_tokens: 100 });
  const run = await agent.start();
  const call = await nextCall(agent);
  expect((await agent.budget()).daily.held_usd).toBeGreaterThan(0);
  expect((await answer(call, { text: "Hi.", usage: { input_tokens: 10, output_tokens: 101 } })).status).toBe(400);
  await answer(call, { text: "Hi.", usage: { input_tokens: 100, output_tokens: 20 } });
  await holdfast.ended(run);
  expect((await agent.budget()).daily).toMatchObject({ spent_usd: 0.0002, held_usd: 0 });
});

test("a transient error is retried as a new call with a new id", async () => {
  const agent = await remoteAgent();
  const run = await agent.start();
  const first = await nextCall(agent);
  await answer(first, { error: { message: "Busy.", retry: true } });
  const second = await nextCall(agent);
  expect([second.id === first.id, second.request]).toEqual([false, first.request]);
  await answer(second, { thinking: "Hm.", text: "Now." });
  expect(await holdfast.ended(run)).toMatchObject({ output: "Now." });
});

test("a helper cannot use a remote model, and the error names the setting to change", async () => {
  const { results } = await (await remoteAgent()).helpers(["Hello"]);
  expect(results[0].error.message).toContain("helper_model");
});

test("the CLI replies as the model, and an error reply triggers the fallback", async () => {
  const agent = await remoteAgent({ fallback_model: "claude-haiku-4-5" });
  agent.reply("From the fallback.");
  const run = await agent.start();
  const [call] = JSON.parse((await holdfast.cli(["remote", agent.name, "--wait", "30", "--json"])).stdout).items;
  await holdfast.cli(["remote", "reply", call.id, "--call", 'read_file {"path": "workspace/plan.md"}']);
  const second = await nextCall(agent);
  expect((await holdfast.cli(["remote", "show", second.id])).stdout).toMatch(/\[tool\]\n.*Ship it\./s);
  await answer(second, { error: { message: "Gone to bed." } });
  expect(await holdfast.ended(run)).toMatchObject({ output: "From the fallback." });
});
