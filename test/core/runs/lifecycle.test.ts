import { describe, expect, test } from "vitest";
import { gate, MODELS, never, sequence, sharedHoldfast, turns } from "../../support/holdfast.ts";
import { calling, endlessToolCalls } from "../../support/replies.ts";

const holdfast = await sharedHoldfast();
const { http } = holdfast;

const said = (call) => call.messages.map(({ text }) => text.split("\n").at(-1));
const runsOf = (agent) => `/v1/agents/${agent.name}/runs`;
const heldBy = (provider) => () => ({ text: "OK.", hold: provider.wait() });

describe("sessions and concurrency", () => {
  test("a session remembers, across a change of protocol too, and a run without one starts with no history", async () => {
    const agent = await holdfast.agent({}, sequence({ thinking: "Hm.", text: "One." }, "Two."));
    await agent.run("First", { session: "Zoë/1" });
    await agent.run("Second", { session: "Zoë/1", model: MODELS["openai-responses"] });
    await agent.run("Third");
    expect(agent.calls.map(said)).toEqual([["First"], ["First", "One.", "Second"], ["Third"]]);
    expect(agent.calls[2].system).toBe(agent.calls[0].system);
  });

  test("runs execute concurrently up to max_concurrent_runs, but one session never twice at once", async () => {
    const provider = gate();
    const agent = await holdfast.agent({ max_concurrent_runs: 2 }, heldBy(provider));
    const runs = [];
    for (const [input, session] of ["1a", "2a", "3b", "4c"]) runs.push(await agent.start(input, { session }));
    await provider.reached(2);
    const statuses = (await Promise.all(runs.map(holdfast.read))).map(({ status }) => status);
    expect(statuses).toEqual(["running", "queued", "running", "queued"]);

    provider.open();
    await Promise.all(runs.map(holdfast.ended));
    expect(agent.calls.map(said)).toContainEqual(["1", "OK.", "2"]);
  });

  test("`on_busy: reject` refuses a run that would have to wait, and stores nothing of it", async () => {
    const provider = gate();
    const agent = await holdfast.agent({}, heldBy(provider));
    const first = await agent.start();
    const send = () =>
      http.post(runsOf(agent), { input: "Now.", on_busy: "reject" }, { headers: { "idempotency-key": "k" } });
    const refused = await send();
    expect(refused).toMatchObject({ status: 409, body: { error: { code: "agent_busy" } } });
    expect(refused.headers.get("retry-after")).toBe("1");

    provider.open();
    await holdfast.ended(first);
    expect((await send()).status).toBe(200);
    expect(agent.calls).toHaveLength(2);
  });
});

test("an Idempotency-Key gives one run however it is repeated, is the agent's own, and refuses another request", async () => {
  const [agent, other] = await Promise.all([holdfast.agent(), holdfast.agent()]);
  const send = (to, body) => http.post(runsOf(to), body, { headers: { "idempotency-key": "order-7" } });
  const replies = await Promise.all(
    [0, 1, 30, 60].map((wait_s) => send(agent, { input: "Go.", session: "s", wait_s })),
  );
  replies.push(await send(agent, { session: "s", input: "Go." }));

  expect(new Set(replies.map(({ body }) => body.id)).size).toBe(1);
  expect(agent.calls).toHaveLength(1);
  expect(await send(agent, { input: "Stop." })).toMatchObject({
    status: 409,
    body: { error: { code: "idempotency_mismatch" } },
  });
  expect((await send(other, { input: "Stop." })).status).toBe(200);
});

test("a session cannot have a name that no URL reaches, as it could never be deleted", async () => {
  const agent = await holdfast.agent();
  for (const session of [".", ".."]) await expect(agent.run("Go.", { session })).rejects.toThrow("session");
  expect((await agent.run("Go.", { session: "..." })).status).toBe("succeeded");
});

test("a repeated request may have its JSON keys in another order", async () => {
  const agent = await holdfast.agent({}, '{"n": 1}');
  const send = (output_schema) =>
    http.post(runsOf(agent), { input: "Go.", output_schema }, { headers: { "idempotency-key": "k" } });
  const { body: first } = await send({ type: "object", required: ["n"] });

  expect(await send({ required: ["n"], type: "object" })).toMatchObject({ status: 200, body: { id: first.id } });
  expect((await send({ required: ["m"], type: "object" })).status).toBe(409);
});

test("a turn's read-only calls run concurrently, and the others one by one, in order", async () => {
  const reads = gate();
  const order = [];
  const toolServer = await holdfast.receiver(async ({ path }) => {
    order.push(path);
    if (path === "/look") await reads.wait();
    return {};
  });
  const tool = (name, risk) => ({ description: name, url: `${toolServer.url}/${name}`, risk });
  const http_tools = {
    look: tool("look", "read_only"),
    pack: tool("pack", "reversible_write"),
    ship: tool("ship", "reversible_write"),
  };
  const calls = ["look", "look", "pack", "ship"].map((name) => ({ name }));
  const run = await (await holdfast.agent({ http_tools }, turns({ calls }, "Done."))).start();
  await reads.reached(2);
  reads.open();

  const steps = (await holdfast.events(run)).filter(({ event }) => event.startsWith("tool."));
  expect(steps.map(({ event }) => event.slice("tool.".length)).join(" ")).toBe(
    "started started ended ended started ended started ended",
  );
  expect(order).toEqual(["/look", "/look", "/pack", "/ship"]);
});

describe("stopping", () => {
  test("a run outlives `wait_s` and a caller that hangs up", async () => {
    const provider = gate();
    const agent = await holdfast.agent({}, heldBy(provider));
    const caller = new AbortController();
    const request = { input: "Go.", wait_s: 0.05 };
    const headers = { "idempotency-key": "k" };
    const streaming = http.post(runsOf(agent), request, {
      headers: { ...headers, accept: "text/event-stream" },
      signal: caller.signal,
    });
    await provider.reached();
    caller.abort();
    await expect(streaming).rejects.toThrow("aborted");

    const { status, body } = await http.post(runsOf(agent), request, { headers });
    expect([status, body.status]).toEqual([202, "running"]);
    provider.open();
    expect((await http.get(`/v1/runs/${body.id}?wait_s=30`)).body.status).toBe("succeeded");
  });

  test.each(Object.values(MODELS))(
    "cancel closes the socket to %s, charges an estimate, and leaves no hold",
    async (model) => {
      const agent = await holdfast.agent({ model }, sequence({ text: "Half an answer", stall: {} }, "Whole."));
      const run = await agent.start("First", { session: "s" });
      await holdfast.seen(run, "text.delta");
      const cancelled = await holdfast.cancel(run);
      await agent.calls[0].ended;

      expect(agent.calls[0].state).toBe("hung_up");
      expect(cancelled).toMatchObject({ status: "cancelled", cost_estimated: true });
      expect(cancelled.cost_usd).toBeGreaterThan(agent.billUsd());
      expect((await agent.budget()).daily).toMatchObject({ spent_usd: cancelled.cost_usd, held_usd: 0 });
      expect(await holdfast.cancel(run)).toEqual(cancelled);
      expect((await agent.run("Second", { session: "s" })).output).toBe("Whole.");
    },
  );

  test("a queued run that is cancelled or times out costs nothing, and one that is calling is cut off", async () => {
    const agent = await holdfast.agent({}, { hold: never });
    const first = await agent.start();
    await agent.called();
    expect(await agent.run("Late.", { timeout_s: 0.05 })).toMatchObject({ status: "timed_out", cost_usd: 0 });
    expect(await holdfast.cancel(await agent.start())).toMatchObject({ status: "cancelled", cost_usd: 0 });
    await holdfast.cancel(first);

    expect((await agent.run("Slow.", { timeout_s: 0.5 })).error.code).toBe("timed_out");
    await Promise.all(agent.calls.map(({ ended }) => ended));
    expect((await agent.budget()).daily.held_usd).toBe(0);
  });

  test("a model that never stops calling tools fails at max_steps", async () => {
    const agent = await holdfast.agent({ max_steps: 3 }, endlessToolCalls());
    expect(await agent.run()).toMatchObject({ error: { code: "max_steps" }, cost_usd: agent.billUsd() });
    expect(agent.calls).toHaveLength(3);
  });

  test("deleting an agent cancels its runs and erases their content, but its day stays spent", async () => {
    const agent = await holdfast.agent({}, sequence("Private.", { hold: never }));
    const done = await agent.run("Confidential.", { session: "s" });
    await agent.start();
    const open = await agent.called(2);
    expect((await http.delete(`/v1/agents/${agent.name}`)).status).toBe(200);
    await open.ended;

    expect((await http.get(`/v1/runs/${done.id}`)).status).toBe(404);
    expect((await http.get(`/v1/runs?agent=${agent.name}`)).text).not.toMatch(/Private|Confidential/);
    await agent.configure({});
    agent.reply("New.");
    expect((await agent.budget()).daily).toMatchObject({
      held_usd: 0,
      spent_usd: expect.toSatisfy((spent) => spent > done.cost_usd),
    });
    await agent.run("Again", { session: "s" });
    expect(said(agent.calls[2])).toEqual(["Again"]);
  });
});

describe("a provider that fails", () => {
  test("a turn that is cut inside a tool's arguments runs no tool, and is asked again", async () => {
    const toolServer = await holdfast.receiver();
    const config = { permission_mode: "yolo", http_tools: { send: { description: "Sends", url: toolServer.url } } };
    const agent = await holdfast.agent(
      config,
      sequence({ ...calling("send", { text: "All of it" }), cut: "arguments" }, "Done."),
    );
    expect(await agent.run("Go.", { session: "s" })).toMatchObject({
      output: "Done.",
      tool_calls: [],
      cost_estimated: true,
    });
    expect((await agent.run("More.", { session: "s" })).status).toBe("succeeded");
    expect([toolServer.hits, agent.script.refusals]).toEqual([[], []]);
  });

  test("the fallback model takes over from one that refuses the account", async () => {
    const reply = ({ protocol }) => (protocol === "anthropic" ? { error: { status: 402 } } : "Standing in.");
    const agent = await holdfast.agent({ fallback_model: MODELS["openai-chat"] }, reply);
    expect(await agent.run()).toMatchObject({
      output: "Standing in.",
      model: MODELS["openai-chat"],
      cost_usd: agent.billUsd(),
    });
  });

  test.each([
    ["model_unpriced", "compatible/unlisted"],
    ["provider_not_configured", "nowhere/model"],
  ])("%s stops a run before any call", async (code, model) => {
    const agent = await holdfast.agent();
    expect(await agent.run("Go.", { model })).toMatchObject({ status: "failed", error: { code }, cost_usd: 0 });
    expect(agent.calls).toEqual([]);
  });
});

describe("the record", () => {
  const reading = { thinking: "Hm.", text: "Reading.", ...calling("read_file", { path: "agent.yaml" }) };

  test("a reader that reconnects after any event gets the same events as one that followed the run", async () => {
    const agent = await holdfast.agent({}, turns(reading, { text: "Ünïcödé 🔑\n\ndata: all read.", deltas: 9 }));
    const { body: live } = await http.post(
      runsOf(agent),
      { input: "Go." },
      { headers: { accept: "text/event-stream" } },
    );
    const names = live.map(({ event }) => event).filter((name, at, all) => name !== all[at - 1]);
    expect(names.join(" ")).toBe(
      "run.started model.started thinking.delta text.delta model.ended tool.started tool.ended model.started text.delta model.ended run.ended",
    );
    const run = live.at(-1).data;
    const text = live.map(({ event, data }) => (event === "text.delta" ? data.text : "")).join("");
    expect(text).toBe(`Reading.${run.output}`);

    for (const [position, { id }] of live.entries()) {
      const { body } = await http.get(`/v1/runs/${run.id}/events`, { headers: { "last-event-id": String(id) } });
      expect(body).toEqual(live.slice(position + 1));
    }
  });

  test.each(Object.values(MODELS))(
    "each request to %s is shown as it was sent, after the agent has changed too",
    async (model) => {
      const agent = await holdfast.agent({ model }, turns(reading, "Done."));
      await agent.run("Earlier.", { session: "s" });
      const run = await agent.run("Go.", { session: "s", temperature: 0.5, instructions: "Be brief." });
      await agent.configure({ instructions: "Be someone else.", tools: [] });

      const calls = await holdfast.list(`/v1/runs/${run.id}/calls`);
      expect(calls.map(({ request }) => request)).toEqual(agent.calls.slice(2).map(({ body }) => body));
    },
  );

  test("10 MB of multibyte text from a tool can be read in full, and the session continues", async () => {
    const body = "鍵🔑".repeat(1_430_000);
    const toolServer = await holdfast.receiver({ body });
    const config = { http_tools: { dump: { description: "Dumps", url: toolServer.url, risk: "read_only" } } };
    const agent = await holdfast.agent(config, sequence(calling("dump"), "Done."));
    const run = await agent.run("Go.", { session: "s" });

    const [, ref] = /tool-output\/[^/]+\/([\d-]+)/.exec(run.tool_calls[0].output);
    expect((await http.get(`/v1/runs/${run.id}/outputs/${ref}`)).text === body).toBe(true);
    expect((await agent.run("More.", { session: "s" })).status).toBe("succeeded");
  });
});
