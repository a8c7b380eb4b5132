import { expect, test } from "vitest";
import { textOfResult } from "../../../src/features/mcp/content.ts";
import { calling, like, outputsOf, resultsOfCalls, statusesOf } from "../../core/tools/calling.ts";
import { gate, never, sharedHoldfast } from "../../support/holdfast.ts";
import { startMcpServer } from "./mcp-server.ts";

const holdfast = await sharedHoldfast();
const echo = ({ text }) => `Heard ${text}`;
const agentOf = ({ url }, entry = {}, config = {}) =>
  holdfast.agent({ tools: [], permission_mode: "yolo", mcp_servers: { docs: { url, ...entry } }, ...config });
const offered = (agent) => agent.calls.at(-1).tools.map(({ name }) => name);

test.each([false, true])("a server's tools are listed once and called (with sessions: %s)", async (sessions) => {
  const image = { type: "image", data: "AAAA", mimeType: "image/png" };
  const tools = {
    echo,
    fail: () => Promise.reject(new Error("No such page")),
    draw: () => ({ content: [image], structuredContent: { width: 1 } }),
  };
  const server = await startMcpServer(tools, { sessions });
  const key = await holdfast.secret();
  const agent = await agentOf(server, { headers: { Authorization: `Bearer ${key.ref}` } });

  expect(
    await resultsOfCalls(
      agent,
      ["docs__echo", { text: "語" }],
      ["docs__echo", { text: 5 }],
      ["docs__fail", {}],
      ["docs__draw", {}],
    ),
  ).toEqual([
    "Heard 語",
    like(/^invalid_tool_input/),
    "tool_failed: No such page",
    like(/image is left out.*\n{"width":1}$/),
  ]);
  await agent.configure({ max_steps: 5 });
  for (const _ of [1, 2])
    expect(await resultsOfCalls(agent, ["docs__echo", { text: key.value }])).toEqual([`Heard [secret ${key.name}]`]);
  expect([server.count("tools/list"), server.count("tools/call"), server.count("GET")]).toEqual([2, 5, 0]);
  expect(server.requests.every(({ headers }) => headers.authorization === `Bearer ${key.value}`)).toBe(true);
});

test("names become legal for every provider, and stay apart", async () => {
  const names = ["a.b", "a_b", `${"x".repeat(70)}1`, `${"x".repeat(70)}2`];
  const agent = await agentOf(await startMcpServer(Object.fromEntries(names.map((name) => [name, () => name]))));
  await agent.run();
  expect(offered(agent)).toEqual(Array(4).fill(like(/^docs__[\w-]{1,58}$/)));
  expect(await resultsOfCalls(agent, ...offered(agent).map((name) => [name, {}]))).toEqual(names);
});

test("a server's tools get the risk that their owner gives them, whatever the server says", async () => {
  const server = await startMcpServer({ look: echo, wipe: echo, other: echo });
  const agent = await agentOf(
    server,
    { risks: { look: "read_only" }, tools: ["l*", "wipe"] },
    { permission_mode: "edit" },
  );
  agent.reply(calling(["docs__look", {}], ["docs__wipe", {}]));
  const run = await agent.run();
  expect([run.status, statusesOf(run), offered(agent)]).toEqual([
    "waiting",
    ["ok", "pending"],
    ["docs__look", "docs__wipe"],
  ]);
  expect(server.count("tools/call")).toBe(1);
});

test.each([
  [{ risk: "read_only", risks: { wip: "high_risk" } }, {}],
  [{}, { deny: ["docs__wip"] }],
])("a typo in %j %j withholds the server's tools", async (entry, config) => {
  const agent = await agentOf(await startMcpServer({ wipe: echo }), entry, config);
  expect((await agent.run()).warnings).toEqual([like(/withheld.*did you mean `(docs__)?wipe`/)]);
  expect(offered(agent)).toEqual([]);
});

test("a dead server is a warning, and its tools come back with it", async () => {
  const server = await startMcpServer({ echo });
  const agent = await agentOf(server);
  const down = (_, response) => response.destroy();
  server.fault = down;
  expect(await agent.run()).toMatchObject({
    status: "succeeded",
    warnings: [like(/docs failed, so its tools are missing/)],
  });
  server.fault = () => false;
  expect(await resultsOfCalls(agent, ["docs__echo", { text: "a" }])).toEqual(["Heard a"]);
  server.fault = down;
  expect(await resultsOfCalls(agent, ["docs__echo", {}])).toEqual([like(/^tool_failed.*nothing ran/)]);
  expect((await agent.run()).warnings).toEqual([like(/as last seen/)]);
});

test("a server that hangs holds up one run, and not the next", async () => {
  const server = await startMcpServer({ echo });
  server.fault = () => true;
  const agent = await agentOf(server, { timeout_s: 0.5 });
  for (const _ of [1, 2]) expect((await agent.run()).warnings).toEqual([like(/did not answer within 0.5 s/)]);
  expect(server.count("server/discover")).toBeLessThanOrEqual(1);
});

const eventStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

test.each([
  ["is refused", (response) => response.writeHead(403).end("No."), /^tool_failed.*403/],
  ["meets a gateway's timeout", (response) => response.writeHead(504).end(), /^outcome_unknown/],
  [
    "loses its connection",
    (response) => eventStream(response).write(": working\n\n", () => response.destroy()),
    /^outcome_unknown/,
  ],
  [
    "gets too long a reply",
    (response) => eventStream(response).write(`: ${"a".repeat(1 << 20)}\n\n`.repeat(17)),
    /^outcome_unknown.*16 MiB/,
  ],
])("a call that %s is not sent again", async (_, answer, expected) => {
  const server = await startMcpServer({ echo });
  server.fault = (method, response) => method === "tools/call" && [answer(response)];
  expect(await resultsOfCalls(await agentOf(server, { timeout_s: 600 }), ["docs__echo", {}])).toEqual([like(expected)]);
  expect(server.count("tools/call")).toBe(1);
});

test("a call that times out has an unknown outcome", async () => {
  const agent = await agentOf(await startMcpServer({ hang: () => never }), { timeout_s: 2 });
  expect(await resultsOfCalls(agent, ["docs__hang", {}])).toEqual([like(/^outcome_unknown.*timed out/)]);
});

test("a run keeps one session, opens another if the server loses it, and ends it", async () => {
  const count = (_, state) => String(++state.calls);
  const server = await startMcpServer({ count }, { sessions: true });
  const agent = await agentOf(server);
  expect(await resultsOfCalls(agent, ["docs__count", {}], ["docs__count", {}])).toEqual(["1", "2"]);
  await expect.poll(() => server.open.size).toBe(0);

  const pause = gate();
  const calls = [{ name: "docs__count", input: {} }];
  agent.reply(({ turn }) => [{ calls }, turn === 1 && { calls, hold: pause.wait() }, "Done."][turn]);
  const run = agent.run();
  await pause.reached();
  server.open.clear();
  pause.open();
  expect(outputsOf(await run)).toEqual(["1", "1"]);
});

test.each([
  ["Bad Request: No valid session ID provided", "1", 4],
  ["Bad Request", like(/^tool_failed.*400/), 3],
])("after a 400 with %j for a forgotten session, another is opened", async (text, second, requests) => {
  const count = (_, state) => {
    if (server.count("tools/call") === 1) server.open.clear();
    return String(++state.calls);
  };
  const server = await startMcpServer({ count }, { sessions: true, forgotten: { status: 400, text } });
  const outputs = await resultsOfCalls(await agentOf(server), ...Array(3).fill(["docs__count", {}]));
  expect(outputs).toEqual(["1", second, like(/^[12]$/)]);
  expect(server.count("tools/call")).toBe(requests);
});

test("a 400 in a session that still works is the call's own failure, whatever it says", async () => {
  const server = await startMcpServer({ echo }, { sessions: true });
  server.fault = (method, response) =>
    method === "tools/call" && response.writeHead(400).end("Checkout session expired");
  expect(await resultsOfCalls(await agentOf(server), ["docs__echo", {}])).toEqual([like(/^tool_failed.*Checkout/)]);
  expect(server.count("tools/call")).toBe(1);
});

test.each([false, true])(
  "an odd tool is taken or left out, and hides no other (with sessions: %s)",
  async (sessions) => {
    const server = await startMcpServer({ echo }, { sessions });
    const tools = [
      { name: "echo", inputSchema: { type: "object" }, outputSchema: { description: "Anything" } },
      { name: "bare", description: null, annotations: { readOnlyHint: "yes" } },
      { name: "nulls", inputSchema: { properties: null, required: null } },
      { name: "scalar", inputSchema: { type: "string" } },
      { description: "No name" },
      null,
    ];
    const result = { tools, nextCursor: null, resultType: "complete", ttlMs: 0, cacheScope: "private" };
    server.fault = (method, response, id) =>
      method === "tools/list" &&
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    const agent = await agentOf(server);
    expect((await agent.run()).warnings).toEqual([like(/left out.*`scalar`, one with no name/)]);
    expect(offered(agent)).toEqual(["docs__bare", "docs__echo", "docs__nulls"]);
    expect(await resultsOfCalls(agent, ["docs__echo", {}])).toEqual(["Heard undefined"]);
  },
);

test.each([
  [["Two rows."], { rows: [1, 2] }, 'Two rows.\n{"rows":[1,2]}'],
  [['{"a": 1}'], { a: 1, b: 2 }, '{"a": 1}\n{"a":1,"b":2}'],
  [["Found:", '{"b": 2, "a": 1}'], { a: 1, b: 2 }, 'Found:\n{"b": 2, "a": 1}'],
  [["Sunny"], { result: "Sunny" }, "Sunny"],
  [["a", "2"], { result: ["a", 2] }, "a\n2"],
  [[], { result: [] }, '{"result":[]}'],
])("with the texts %j, the structured content %j reaches the model once", (texts, structuredContent, output) => {
  expect(textOfResult({ content: texts.map((text) => ({ type: "text", text })), structuredContent })).toBe(output);
});

test("tools past what a provider takes are left out, with a warning", async () => {
  const agent = await agentOf(
    await startMcpServer(Object.fromEntries(Array.from({ length: 130 }, (_, n) => [`t${n}`, echo]))),
  );
  expect((await agent.run()).warnings).toEqual([like(/at most 128 tools, so 2 are left out/)]);
  expect(offered(agent)).toHaveLength(128);
});

test("a tool with a choice at the top of its schema is offered as one object, and gets its input", async () => {
  const branch = (name) => ({ properties: { [name]: { type: "string" } }, required: [name] });
  const tools = [{ name: "find", inputSchema: { type: "object", oneOf: [branch("text"), branch("id")] } }];
  const server = await startMcpServer({ find: echo }, { sessions: true });
  server.fault = (method, response, id) =>
    method === "tools/list" &&
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result: { tools } }));
  const agent = await agentOf(server);
  agent.reply(calling(["docs__find", { text: "a" }]));
  expect(await agent.run()).toMatchObject({ tool_calls: [{ status: "ok" }] });
  const { schema } = agent.calls[0].tools.find(({ name }) => name === "docs__find");
  expect([Object.keys(schema.properties), schema.oneOf]).toEqual([["text", "id"], undefined]);
});

test("a stdio server is a warning that points to the runner", async () => {
  const agent = await holdfast.agent();
  const { diagnostics } = await agent.configure(
    { mcp_servers: { clock: { command: "npx", args: ["clock"] } } },
    { "mcp.md": "## git\ncommand: uvx" },
  );
  expect(diagnostics).toMatchObject(
    ["agent.yaml", "mcp.md"].map((path) => ({ severity: "warning", path, message: like(/holdfast runner/) })),
  );
  expect(await agent.run()).toMatchObject({ status: "succeeded", warnings: [] });
});

test("a call that waits for approval runs once it is approved, and runs that start together list once", async () => {
  const server = await startMcpServer({ echo }, { sessions: true });
  const agent = await agentOf(server, {}, { permission_mode: "edit", max_concurrent_runs: 3 });
  agent.reply(calling(["docs__echo", { text: "a" }]));
  const [run] = await Promise.all([agent.run(), agent.run(), agent.run()]);
  const { id } = await holdfast.seen(run, "approval.requested");
  await holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });
  expect(outputsOf(await holdfast.ended(run))).toEqual(["Heard a"]);
  expect([server.count("tools/list"), server.count("tools/call")]).toEqual([1, 1]);
});

test("credentials do not follow a server's redirect to another host", async () => {
  const [server, other] = [await startMcpServer({ echo }), await holdfast.receiver()];
  server.fault = (_, response) => response.writeHead(307, { location: other.url }).end();
  const key = await holdfast.secret();
  const agent = await agentOf({ url: `${server.url}?key=${key.ref}` }, { headers: { "x-key": key.ref } });
  const run = await agent.run();
  expect([run.warnings, other.hits]).toEqual([[like(/docs failed/)], []]);
  expect(JSON.stringify(run)).not.toContain(key.value);
});
