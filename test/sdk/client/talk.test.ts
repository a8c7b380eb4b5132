import { expect, test } from "vitest";
import { z } from "zod";
import { createClient, RunError } from "../../../src/sdk/client/index.ts";
import { decide, pending, refund, refundAgent } from "../../core/tools/refund-agent.ts";
import { gate, never, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const handleOf = ({ name }) => holdfast.client.agent(name);
const clientWith = (fetch) =>
  createClient({ url: holdfast.url, token: holdfast.adminToken, retryDelaysMs: [0, 0, 0], fetch });

test("a run that does not succeed is a RunError, unless the caller asks for the run", async () => {
  const agent = handleOf(await holdfast.agent({ budget: { daily_usd: 0 } }));
  const thrown = await agent.run("Hi").catch((error) => error);

  expect(thrown).toBeInstanceOf(RunError);
  expect(thrown).toMatchObject({ code: "budget_exceeded", run: { status: "skipped" } });
  expect(await agent.run("Hi", { throwOnFailure: false })).toMatchObject({ status: "skipped" });
  await expect(agent.streamText("Hi").next()).rejects.toBeInstanceOf(RunError);
});

test("lost responses start only one run, which is paid for once", async () => {
  const agent = await holdfast.agent({}, "Hello.");
  const faults = [() => Promise.reject(new TypeError("fetch failed")), () => new Response("", { status: 502 })];
  const client = clientWith(async (url, init) => {
    const response = await fetch(url, init);
    return faults.shift()?.() ?? response;
  });

  expect(await client.agent(agent.name).text("Hi")).toBe("Hello.");
  expect(agent.calls).toHaveLength(1);
});

test("a non-ASCII idempotency key returns the same run, marked as replayed", async () => {
  const agent = handleOf(await holdfast.agent());
  const first = await agent.start("Hi", { idempotencyKey: "订单 7" });

  expect(first.replayed).toBe(false);
  expect(await agent.start("Hi", { idempotencyKey: "订单 7" })).toMatchObject({ id: first.id, replayed: true });
});

test("a signal cancels the run, even if its id has not arrived yet", async () => {
  const agent = await holdfast.agent({}, { hold: never });
  const stop = new AbortController();
  let id: string;
  const client = clientWith(async (url, init) => {
    const response = await fetch(url, init);
    stop.abort(new Error("enough"));
    return response;
  });
  const running = client.agent(agent.name).run("Hi", { signal: stop.signal, onStart: (run) => (id = run.id) });

  await expect(running).rejects.toThrow("enough");
  expect(await holdfast.read(id)).toMatchObject({ status: "cancelled" });
});

test("breaking out of a stream does not cancel the run, unless the signal was aborted first", async () => {
  const held = gate();
  const agent = handleOf(await holdfast.agent({ max_concurrent_runs: 2 }, { text: "Late.", hold: held.wait() }));
  const stop = new AbortController();
  const ids = [];
  const onStart = ({ id }) => ids.push(id);
  for await (const _ of agent.stream("Hi", { onStart })) break;
  for await (const _ of agent.stream("Hi", { onStart, signal: stop.signal })) {
    stop.abort();
    break;
  }
  held.open();

  const ended = await Promise.all(ids.map((id) => holdfast.client.follow(id)));
  expect(ended.map(({ status }) => status)).toEqual(["succeeded", "cancelled"]);
});

test("streamed text has a blank line between turns", async () => {
  const look = { text: "Let me look.", calls: [{ name: "search_memory", input: { query: "tea" } }] };
  const agent = handleOf(await holdfast.agent({}, turns(look, "Nothing.")));
  expect((await Array.fromAsync(agent.streamText("Hi"))).join("")).toBe("Let me look.\n\nNothing.");
});

test("streamed text does not repeat a retried answer, and a different retry throws with the final answer", async () => {
  const streamed = async (retry) => {
    const agent = handleOf(await holdfast.agent({}, sequence({ text: "One two three.", cut: "text" }, retry)));
    return (await Array.fromAsync(agent.streamText("Hi"))).join("");
  };
  const [same, different] = await Promise.all([streamed("One two three."), streamed("Four.").catch((error) => error)]);
  expect(same).toBe("One two three.");
  expect(different).toMatchObject({ code: "answer_replaced", run: { status: "succeeded", output: "Four." } });
});

test("streamed text has no draft that was sent back", async () => {
  const agent = handleOf(await holdfast.agent({ output_schema: { type: "object" } }, sequence("Draft.", "{}")));
  expect(await Array.fromAsync(agent.streamText("Hi"))).toEqual(["{}"]);
});

test("a zod schema is sent as JSON Schema, and its transforms and refinements apply to the answer", async () => {
  const agent = await holdfast.agent({}, sequence('{"tags": 3}', '{"tags": "a,b"}'));
  const output_schema = z.object({ tags: z.string().transform((tags) => tags.split(",")), n: z.int().default(1) });

  expect((await handleOf(agent).run("Hi", { output_schema })).output_json).toEqual({ tags: ["a", "b"], n: 1 });
  const strict = z.object({ tags: z.string().refine((tags) => tags === "c", "must be c") });
  await expect(handleOf(agent).run("Hi", { output_schema: strict })).rejects.toMatchObject({
    code: "invalid_output",
    message: expect.stringContaining("tags: must be c"),
  });
});

test("onApproval decides for the run and for its delegates, and is not asked again on a replay", async () => {
  const { agent: clerk } = await refundAgent(holdfast, { reply: turns(refund(10), refund(900), "Done.") });
  const delegation = { calls: [{ name: "delegate", input: { agent: clerk.name, input: "Refund." } }] };
  const lead = handleOf(await holdfast.agent({ delegates: [clerk.name] }, turns(delegation, "Over.")));
  const asked = [];
  const onApproval = ({ input }) => asked.push(input.amount) && input.amount < 100;

  const run = await lead.run("Hi", { onApproval });
  await holdfast.client.follow(run.children[0], { onApproval });
  expect(asked).toEqual([10, 900]);
  expect((await holdfast.read(run.children[0])).tool_calls.map(({ status }) => status)).toEqual(["ok", "denied"]);
});

test("a question that someone else decides first is withdrawn", async () => {
  const { agent } = await refundAgent(holdfast);
  const { promise: asked, resolve } = Promise.withResolvers();
  const running = handleOf(agent).text("Hi", { onApproval: (_, { signal }) => resolve(signal) ?? never });
  const signal = await asked;
  await decide(holdfast, await pending(holdfast, agent));

  expect(await running).toBe("Done.");
  expect(signal.aborted).toBe(true);
});

test("an onApproval that throws fails the call, and leaves the approval to a person", async () => {
  const { agent } = await refundAgent(holdfast);
  const running = handleOf(agent).run("Hi", { onApproval: () => Promise.reject(new Error("no idea")) });

  await expect(running).rejects.toThrow("no idea");
  await holdfast.cancel((await pending(holdfast, agent)).run_id);
});

test("a session remembers, forks, and can be deleted", async () => {
  const agent = await holdfast.agent({}, ({ messages }) => `${messages.length} messages`);
  const session = handleOf(agent).session("Ana / 1");
  await session.text("One");
  const fork = await session.fork("other");

  expect([await session.text("Two"), await fork.text("Three")]).toEqual(["3 messages", "3 messages"]);
  expect((await Array.fromAsync(session.runs())).map(({ input }) => input)).toEqual(["Two", "One"]);
  expect(await fork.configure({ permission_mode: "safe" })).toMatchObject({ settings: { permission_mode: "safe" } });
  await fork.delete();
  await expect(fork.read()).rejects.toMatchObject({ code: "not_found" });
});
