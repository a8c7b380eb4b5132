import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { never, sharedHoldfast } from "../../support/holdfast.ts";
import { decide, pending, refund, refundAgent } from "./refund-agent.ts";

const holdfast = await sharedHoldfast();
const key = await holdfast.secret(`whsec_${Buffer.from("a key for hooks, of some length").toString("base64")}`);

/** A yolo agent whose hooks, one at each of `points`, are all answered by `answer`. */
async function hooked(points, answer, { hook = {}, ...config } = {}) {
  const listener = await holdfast.receiver(answer);
  const hooks = points.map((at) => ({ at, url: listener.url, secret: key.name, ...hook }));
  return { listener, ...(await refundAgent(holdfast, { permission_mode: "yolo", hooks, ...config })) };
}

test("hooks are called at each point in order, in signed calls", async () => {
  const points = ["run_start", "before_model", "after_model", "before_tool", "after_tool", "run_end"];
  const { agent, listener } = await hooked(points, { body: {} });
  const run = await agent.run();
  expect(run.status).toBe("succeeded");
  const events = listener.hits.map(({ text, headers }) => new Webhook(key.value).verify(text, headers));
  expect(events.map(({ hook }) => hook)).toEqual([...points.slice(0, 5), "before_model", "after_model", "run_end"]);
  expect(events[3]).toMatchObject({ agent: agent.name, run_id: run.id, tool: "refund", input: { amount: 10 } });
});

test("hooks change the request, a tool's input, its result and the answer", async () => {
  const changes = {
    run_start: { input: "Cleaned." },
    before_model: { note: "Mind the policy." },
    before_tool: { input: { amount: 5 } },
    after_tool: { output: "Filtered." },
    run_end: { output: "Signed." },
  };
  const { agent, server } = await hooked(Object.keys(changes), ({ body }) => ({ body: changes[body.hook] }), {
    reply: (_, index) => (index === 0 ? { calls: [{ name: "refund", input: { amount: 10 } }] } : "Done."),
  });
  expect(await agent.run("Dirty.")).toMatchObject({ status: "succeeded", output: "Signed." });
  const heard = JSON.stringify(agent.calls[0].messages);
  expect(heard).toContain("Cleaned.");
  expect(heard).toContain("Mind the policy.");
  expect(heard).not.toContain("Dirty.");
  expect(server.hits[0].body).toEqual({ amount: 5 });
  expect(agent.calls[1].results).toEqual(["Filtered."]);
});

test("a changed input passes the gate again", async () => {
  const deny = [{ tool: "refund", when: { amount: { above: 50 } } }];
  const { agent, server } = await hooked(["before_tool"], { body: { input: { amount: 500 } } }, { deny });
  expect(await agent.run()).toMatchObject({ tool_calls: [{ status: "denied" }] });
  expect(server.hits).toEqual([]);
});

test("a hook's ask holds in yolo, and the hook is not asked twice", async () => {
  const { agent, server, listener } = await hooked(["before_tool"], { body: { action: "ask", reason: "Odd hour." } });
  const run = await agent.run();
  const approval = await pending(holdfast, run);
  expect(approval).toMatchObject({ why: expect.stringContaining("Odd hour."), may_always: false });
  await decide(holdfast, approval);
  await holdfast.ended(run);
  expect([server.hits.length, listener.hits.length]).toEqual([1, 1]);
});

test("a hook's allow does not open the gate", async () => {
  const { agent } = await hooked(["before_tool"], { body: { action: "allow" } }, { permission_mode: "edit" });
  expect(await agent.run()).toMatchObject({ status: "waiting" });
});

test.each([
  ["denies", { body: { action: "deny" } }],
  ["answers 500", { status: 500 }],
  ["redirects", { status: 302, headers: { location: "/sign-in" } }],
  ["misspells its verdict", { body: { acton: "deny" } }],
  ["answers with a page", { body: "<html>" }],
  ["hangs up", { drop: true }],
  ["times out", () => never],
])("the tool does not run if its hook %s", async (_, answer) => {
  const { agent, server } = await hooked(["before_tool"], answer, { hook: { timeout_s: 0.3 } });
  expect(await agent.run()).toMatchObject({ status: "succeeded", tool_calls: [{ status: "denied" }] });
  expect(server.hits).toEqual([]);
});

test("a denial at the start costs nothing, and one after a tool withholds its result", async () => {
  const refusal = { body: { action: "deny", reason: "Not today." } };
  const { agent } = await hooked(["run_start"], refusal);
  expect((await agent.run()).error).toMatchObject({ code: "denied", message: expect.stringContaining("Not today.") });
  expect(agent.calls).toEqual([]);

  const leaking = await hooked(["after_tool"], refusal, { answer: { body: { card: "4242" } } });
  expect(await leaking.agent.run()).toMatchObject({ status: "succeeded" });
  expect(leaking.agent.calls[1].results[0]).not.toContain("4242");
});

test("a person is asked before a model call, if a hook says so", async () => {
  const { agent } = await hooked(["before_model"], { body: { action: "ask" } }, { reply: "Done." });
  const run = await agent.run();
  expect(agent.calls).toEqual([]);
  await decide(holdfast, await pending(holdfast, run));
  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", output: "Done." });
});

test("run_end is called after a failure too", async () => {
  const { agent, listener } = await hooked(["run_end"], { body: {} }, { reply: { error: { status: 400 } } });
  expect(await agent.run()).toMatchObject({ status: "failed" });
  await expect.poll(() => listener.hits.map(({ body }) => body.status)).toEqual(["failed"]);
});

test.each([
  ["changes the input", "return { input: { amount: event.input.amount / 2 } }", [{ amount: 5 }]],
  ["says nothing", "const seen = event.tool", [{ amount: 10 }]],
  ["denies", 'if (event.input.amount > 5) return { action: "deny" }', []],
  ["throws", "event.missing.field", []],
  ["never ends", "for (;;) {}", []],
])("a script in the sandbox that %s", async (_, script, sent) => {
  const hooks = [{ at: "before_tool", tools: ["ref*"], script }];
  const { agent, server } = await refundAgent(holdfast, { permission_mode: "yolo", hooks });
  expect(await agent.run()).toMatchObject({ status: "succeeded" });
  expect(server.hits.map(({ body }) => body)).toEqual(sent);
});

test("what a run_start hook has refused or taken out comes back through no search, journal or dream", async () => {
  const screen = ({ body: { input } }) => ({
    body: input.includes("nougat") ? { action: "deny" } : { input: input.replace("toffee", "sweets") },
  });
  const { agent } = await hooked(["run_start"], screen, { journal: true, reply: "OK." });
  const base = `/v1/agents/${agent.name}`;
  expect([(await agent.run("I have toffee.")).status, (await agent.run("I have nougat.")).status]).toEqual([
    "succeeded",
    "failed",
  ]);
  await expect.poll(() => holdfast.list(`${base}/search?q=sweets`)).toHaveLength(2);
  expect(await holdfast.list(`${base}/search?q=toffee+nougat`)).toEqual([]);

  agent.reply(JSON.stringify({ summary: "", changes: [] }));
  await holdfast.http.post(`${base}/dreams`, { instructions: agent.cue });
  expect(agent.calls[1].input).toContain("Task: I have sweets.");
  expect(agent.calls[1].input).not.toMatch(/toffee|nougat/);
});

test.each([
  [{ output: '{"card":"hidden"}' }, { status: "succeeded", output_json: { card: "hidden" } }],
  [{ action: "deny" }, { status: "failed", output: null, error: { code: "denied" } }],
])("an escalated answer that a person accepts still passes the run_end hooks (%#)", async (body, ending) => {
  const review = { required_tools: ["refund"], max_revisions: 0 };
  const { agent } = await hooked(["run_end"], { body }, { review, reply: '{"card":"4242"}' });
  const run = await agent.run("Go.", { output_schema: { type: "object" } });
  expect((await holdfast.http.post(`/v1/runs/${run.id}/review`, { decision: "accept" })).body).toMatchObject(ending);
});

test.each([
  ["only the tool", ["refund"], /^denied: A hook changed that output/],
  ["read_file too", ["refund", "read_file"], /^card \[hidden\]/],
])("reading a long output does not bypass a hook that masks it and watches %s", async (_, tools, heard) => {
  const script = "return { output: event.output.replaceAll('4242', '[hidden]').slice(0, 15000) }";
  const { agent } = await refundAgent(holdfast, {
    permission_mode: "yolo",
    hooks: [{ at: "after_tool", tools, script }],
    answer: { body: `card 4242\n${"a line of the statement\n".repeat(1000)}` },
    reply: ({ turn, results }) => {
      if (turn !== 1) return turn === 0 ? refund(10) : "Done.";
      return { calls: [{ name: "read_file", input: { path: /tool-output\/[^\]]+/.exec(results[0])[0], limit: 1 } }] };
    },
  });
  await agent.run();
  expect(agent.calls.at(-1).results.at(-1)).toMatch(heard);
});

test("a hook's key may be stored with a trailing line break", async () => {
  const { name } = await holdfast.secret(`${key.value}\n`);
  const { agent, listener } = await hooked(["run_start"], { body: {} }, { hook: { secret: name } });
  expect((await agent.run()).status).toBe("succeeded");
  const [{ text, headers }] = listener.hits;
  expect(new Webhook(key.value).verify(text, headers)).toMatchObject({ hook: "run_start" });
});
